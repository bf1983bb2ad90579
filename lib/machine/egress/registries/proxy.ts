// Proxies requests to package registries. A tunnel would hide the method, so the proxy reads each request itself.
import { once } from "node:events";
import { createServer } from "node:http";
import { createSecureServer } from "node:http2";
import { type Duplex, duplexPair, type Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { Dispatcher } from "undici";
import { AppError, messageOf } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { certificateFor } from "../authority.ts";
import { allowListEntryFor, authorityOf, targetOf } from "../hosts.ts";
import { type EgressAccess, type EgressRoute, reportRefusal } from "../policy.ts";
import { type ProxyRequest, type ProxyResponse, sendFailure, sendReply } from "../relay.ts";
import { isCertificateError } from "../trust.ts";
import { registryDispatcher, sendRead } from "./read.ts";
import { refuseWrite, withoutRoutingHeaders } from "./read-only.ts";

/** The first byte that a TLS client sends. */
const TLS_HANDSHAKE = 0x16;
/** Each stream may cost the server a connection to the registry. */
const MAX_STREAMS = 32;
const MAX_LISTENERS = 30;

/** Every request from a sandbox to a registry goes through here, whether or not it came in a tunnel. */
export async function readFromRegistry(
  services: Services,
  access: EgressAccess,
  dispatcher: Dispatcher,
  url: URL,
  request: ProxyRequest,
  response: ProxyResponse,
): Promise<void> {
  const refusal = refuseWrite(request, url);
  if (refusal) {
    const error = reportRefusal(access, refusal);
    // A client that is answered while it is still sending can lose the reason, or hang.
    await finished(request.resume() as Readable).catch(() => {});
    throw error;
  }
  // Each redirect that is followed listens for the end of the response.
  response.setMaxListeners(MAX_LISTENERS);
  const outgoing = { url, method: request.method ?? "GET", headers: withoutRoutingHeaders(request.headers) };
  const reply = await sendRead(services, dispatcher, outgoing, response).catch((error) => {
    if (!isCertificateError(error)) throw error;
    const reason = `The certificate of ${allowListEntryFor(targetOf(url))} could not be verified: ${messageOf(error)}. An admin can name its authority in the server's NODE_EXTRA_CA_CERTS.`;
    throw reportRefusal(access, { rule: "egress:certificate", reason });
  });
  await sendReply(reply, response);
}

/**
 * Returns a stream that carries the socket's bytes and closes when the client disconnects. Given the raw socket, Node's
 * HTTP/2 server can miss the disconnect, which would use up one of the sandbox's connections.
 */
function closingWith(socket: Duplex): Duplex {
  const [near, far] = duplexPair();
  socket.pipe(near).pipe(socket);
  socket.once("end", () => socket.destroy()).once("close", () => far.destroy());
  near.on("error", () => socket.destroy());
  return far.once("close", () => socket.end().resume());
}

/** Serves the requests in an open tunnel, which may be TLS or plain HTTP. Each goes to the tunnel's host, whatever host it names. */
export async function serveRegistryTunnel(
  services: Services,
  access: EgressAccess,
  passage: EgressRoute,
  inside: Duplex,
  closed: AbortSignal,
): Promise<void> {
  await once(inside, "readable", { signal: closed });
  const first: Buffer | null = inside.read();
  if (!first) return void inside.destroy();
  inside.unshift(first);
  const certificate = first[0] === TLS_HANDSHAKE && (await certificateFor(services.env, passage.host));
  const origin = `${certificate ? "https" : "http"}://${authorityOf(passage)}`;

  // The tunnel's requests share their connections to the registry, as they would without the proxy.
  const dispatcher = await registryDispatcher(services, passage);
  if (closed.aborted) return dispatcher.destroy();
  closed.addEventListener("abort", () => dispatcher.destroy());

  async function serve(request: ProxyRequest, response: ProxyResponse): Promise<void> {
    try {
      if (!request.url?.startsWith("/")) throw new AppError("invalid", "A request in a tunnel must name only a path.");
      await readFromRegistry(services, access, dispatcher, new URL(origin + request.url), request, response);
    } catch (error) {
      sendFailure(response, error);
    }
  }
  if (!certificate) return void createServer(serve).emit("connection", inside);
  // Without HTTP/2, Cargo downloads only two files at a time.
  const options = { ...certificate, allowHTTP1: true, settings: { maxConcurrentStreams: MAX_STREAMS } };
  createSecureServer(options, serve).emit("connection", closingWith(inside));
}
