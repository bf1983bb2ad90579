// The HTTP proxy on a sandbox's socket.
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { Fault, isFault, messageOf } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { dispatcherFor, openSocket } from "./connect.ts";
import { judge, type Passage, type Reach, type WallRefusal } from "./policy.ts";

export interface EgressAccess extends Reach {
  onRefused(refusal: WallRefusal): void;
}

/** These are about one hop. `host` goes too, so that a request names no other site than the one that was judged. */
const HOP_HEADERS = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host)$/;

const endToEnd = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name)));

async function admit(services: Services, access: EgressAccess, address: string): Promise<Passage & { url: URL }> {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol) || url.hostname.length > 255)
    throw new Fault("invalid", "This is not an address that the proxy can read.");
  const verdict = await judge(services, access, url);
  if (!("reason" in verdict)) return { ...verdict, url };
  access.onRefused(verdict);
  throw new Fault("forbidden", verdict.reason);
}

export function failureStatus(error: unknown): number {
  return (isFault(error) && { forbidden: 403, invalid: 400 }[error.code as string]) || 502;
}

/** Passes on a request for an absolute address. */
export async function forward(
  services: Services,
  access: EgressAccess,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const passage = await admit(services, access, request.url ?? "");
  const dispatcher = await dispatcherFor(passage);
  if (response.closed) return dispatcher.destroy();
  response.once("close", () => dispatcher.destroy());
  const { origin, pathname, search } = passage.url;
  const hasBody = "content-length" in request.headers || "transfer-encoding" in request.headers;
  const { statusCode, headers, body } = await dispatcher.request({
    origin,
    path: pathname + search,
    method: request.method ?? "GET",
    headers: endToEnd(request.headers),
    body: hasBody ? request : undefined,
  });
  await pipeline(body, response.writeHead(statusCode, endToEnd(headers)));
}

/** Answers a CONNECT. Never rejects. */
export async function tunnel(
  services: Services,
  access: EgressAccess,
  request: IncomingMessage,
  inside: Duplex,
  head: Buffer,
): Promise<void> {
  const gone = new AbortController();
  inside.on("error", () => {}).once("close", () => gone.abort());
  try {
    const outside = await openSocket(await admit(services, access, `https://${request.url}`), gone.signal);
    inside.write("HTTP/1.1 200 Connection established\r\n\r\n");
    outside.write(head);
    await pipeline(inside, outside, inside, { signal: gone.signal }).catch(() => outside.destroy());
  } catch (error) {
    inside
      .resume()
      .end(
        `HTTP/1.1 ${failureStatus(error)} Not connected\r\ncontent-type: text/plain\r\nconnection: close\r\n\r\n${messageOf(error)}\n`,
      );
  }
}
