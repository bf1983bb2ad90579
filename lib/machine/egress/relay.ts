// Forwards one HTTP request and relays its response.

import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { Http2ServerRequest } from "node:http2";
import type { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Dispatcher } from "undici";
import { isAppError, messageOf } from "#core/errors.ts";
import { isHopHeader } from "#core/hop-headers.ts";
import { mask } from "#platform/record/mask.ts";

export type ProxyRequest = IncomingMessage | Http2ServerRequest;
/** What HTTP/1 and HTTP/2 responses have in common. */
export interface ProxyResponse extends Writable {
  headersSent: boolean;
  writeHead(status: number, headers: OutgoingHttpHeaders): this;
}

export interface Outgoing {
  url: URL;
  method: string;
  headers: IncomingHttpHeaders;
  body?: Readable;
}

export interface Incoming {
  statusCode: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

/** This drops `host` too, so a request can name only the checked site. */
const endToEnd = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !isHopHeader(name)));

export function hasBody(request: ProxyRequest): boolean {
  if (request instanceof Http2ServerRequest) return !request.stream.endAfterHeaders;
  return Number(request.headers["content-length"]) > 0 || "transfer-encoding" in request.headers;
}

/** Sends a request, which is aborted when the client that is waiting for `response` goes away. */
export async function sendRequest(
  dispatcher: Dispatcher,
  outgoing: Outgoing,
  response: ProxyResponse,
): Promise<Incoming> {
  const { origin, pathname, search } = outgoing.url;
  const gone = new AbortController();
  response.once("close", () => gone.abort());
  const reply = await dispatcher.request({
    origin,
    path: pathname + search,
    method: outgoing.method,
    headers: endToEnd(outgoing.headers),
    body: outgoing.body,
    signal: gone.signal,
  });
  // A body that is never read is aborted with an error that must not go unhandled.
  reply.body.on("error", () => {});
  return reply;
}

export async function sendReply({ statusCode, headers, body }: Incoming, response: ProxyResponse): Promise<void> {
  await pipeline(body, response.writeHead(statusCode, endToEnd(headers)));
}

export function failureStatus(error: unknown): number {
  return (isAppError(error) && { forbidden: 403, invalid: 400 }[error.code as string]) || 502;
}

export function sendFailure(response: ProxyResponse, error: unknown): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(failureStatus(error), { "content-type": "text/plain" }).end(`${mask(messageOf(error))}\n`);
}
