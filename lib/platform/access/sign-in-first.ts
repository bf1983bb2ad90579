import type { Services } from "#core/services.ts";
import { authenticate } from "./sessions.ts";

/** For a link that people follow from elsewhere. Sends a browser that is signed out to sign in, and then back. */
export async function signInFirst(services: Services, { headers, url }: Request): Promise<Response | undefined> {
  if (!headers.get("accept")?.includes("text/html") || (await authenticate(services, headers))) return undefined;
  const { pathname, search } = new URL(url);
  const location = `/login?${new URLSearchParams({ next: pathname + search })}`;
  return new Response(null, { status: 302, headers: { location } });
}
