import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { request as send } from "undici";
import { messageOf } from "#core/errors.ts";
import { forwardableHeaders } from "#core/hop-headers.ts";
import { respondJson } from "#core/http.ts";
import type { Link } from "./link.ts";

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/** Starts a server on a free loopback port, and returns its URL. */
export async function serve(handle: Handler): Promise<string> {
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) =>
    handle(request, response).catch((error) =>
      response.headersSent ? response.destroy() : respondJson(response, 502, { error: { message: messageOf(error) } }),
    ),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Forwards a request and writes the response's headers. Returns the response's body for the caller to send. */
export async function forwardRequest(
  origin: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<Readable> {
  const dropped = new AbortController();
  response.once("close", () => dropped.abort());
  const { statusCode, headers, body } = await send(origin + request.url, {
    method: request.method,
    headers: {
      ...Object.fromEntries(forwardableHeaders(Object.entries(request.headers))),
      "accept-encoding": "identity",
    },
    body: request.method === "GET" ? undefined : request,
    signal: dropped.signal,
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  response.writeHead(statusCode, Object.fromEntries(forwardableHeaders(Object.entries(headers)))).flushHeaders();
  return body;
}

/**
 * Starts the local proxy through which the harness reaches the gate and the model proxy, and returns its URL. Each
 * request waits for earlier reports, which keeps the record in order on a slow network. If the harness drops a tool
 * call, the call is interrupted.
 */
export function startBridge(link: Link): Promise<string> {
  return serve(async (request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://loopback");
    const isCall = pathname === "/api/gate";
    const isOurs = request.headers.authorization === `Bearer ${link.opening.spec.bearer}`;
    if (!isOurs || !(isCall || pathname.startsWith("/api/model/"))) return respondJson(response, 404, {});
    response.once("close", () => isCall && !response.writableEnded && link.interrupt());
    await link.flushed();
    if (!response.closed) await pipeline(await forwardRequest(link.url, request, response), response);
  });
}
