import { messageOf } from "#core/errors.ts";
import type { Check } from "#core/feature.ts";
import type { Services } from "#core/services.ts";

const TIMEOUT_MS = 5000;

const isLoopback = (host: string): boolean => /^(localhost|127\.[\d.]+|\[?::1]?)$/.test(host);

async function whyUnreachable(url: string): Promise<string | undefined> {
  try {
    const response = await fetch(`${url}/healthz`, { signal: AbortSignal.timeout(TIMEOUT_MS), redirect: "manual" });
    // An unhealthy node still counts as reachable. Other checks report what is wrong with it.
    const isOurs = response.ok || (response.status === 503 && (await response.text()).includes('"unavailable"'));
    if (!response.bodyUsed) await response.body?.cancel();
    return isOurs ? undefined : `it answered ${response.status}`;
  } catch (error) {
    return messageOf((error as Error).cause ?? error);
  }
}

/** Checks that the public URL used in links is reachable and secure. */
export async function checkAddress({ env, urls, alone }: Pick<Services, "env" | "urls" | "alone">): Promise<Check> {
  const fails = (detail: string, cure: string): Check => ({ name: "address", ok: false, detail, cure });
  const passes = (detail: string): Check => ({ name: "address", ok: true, detail });
  if (!env.publicUrl) {
    return isLoopback(env.host)
      ? passes(`${urls.public}, for this machine only`)
      : fails(
          `The server listens on ${env.host}, but links point to ${urls.public}.`,
          "Set PUBLIC_BASE_URL to the https:// address that people open.",
        );
  }
  const { protocol, hostname, pathname, origin } = new URL(env.publicUrl);
  if (pathname !== "/")
    return fails(
      `${env.publicUrl} has a path, and pages are served from the root.`,
      `Set PUBLIC_BASE_URL to ${origin}.`,
    );
  if (protocol === "http:" && !isLoopback(hostname))
    return fails(
      `${env.publicUrl} is plain HTTP, so tokens and sign-in links cross the network unencrypted.`,
      "Put a TLS proxy in front, and set PUBLIC_BASE_URL to its https:// address.",
    );
  if (alone) return passes(`${env.publicUrl}, not tried: no server is running`);
  const why = await whyUnreachable(env.publicUrl);
  return why
    ? fails(
        `${env.publicUrl} does not lead here: ${why}.`,
        `Point its DNS and proxy at ${urls.local}, or correct PUBLIC_BASE_URL.`,
      )
    : passes(env.publicUrl);
}
