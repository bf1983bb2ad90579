import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { connect, type LookupFunction, type Socket } from "node:net";
import type { SecureContext } from "node:tls";
import { Agent, type Dispatcher, ProxyAgent } from "undici";
import { AppError } from "#core/errors.ts";
import { authorityOf } from "./hosts.ts";
import type { EgressRoute } from "./policy.ts";
import { upstreamLogin } from "./upstream.ts";

/** Connects only to the addresses that were checked, because a second DNS lookup could return a different one. */
function pinned({ addresses }: EgressRoute): { lookup: LookupFunction; autoSelectFamily: true } {
  return { lookup: (_host, _options, done) => setImmediate(done, null, addresses), autoSelectFamily: true };
}

export async function openSocket(passage: EgressRoute, signal: AbortSignal): Promise<Socket> {
  const { host, port, upstream } = passage;
  if (!upstream) {
    const socket = connect({ host, port, signal, noDelay: true, allowHalfOpen: true, ...pinned(passage) });
    await once(socket, "connect");
    return socket;
  }
  const path = authorityOf(passage);
  const options = {
    method: "CONNECT",
    path,
    headers: { host: path, ...upstreamLogin(upstream) },
    agent: false,
    signal,
  };
  const request = (upstream.protocol === "https:" ? https : http).request(upstream.origin, options).end();
  const [{ statusCode }, socket, head] = await once(request, "connect");
  if (statusCode !== 200) {
    socket.destroy();
    throw new AppError("unavailable", `The server's own proxy answered ${statusCode}.`);
  }
  socket.unshift(head);
  return socket;
}

/**
 * Returns a dispatcher for requests to an allowed host, which the caller must destroy. Without `secureContext`, it
 * trusts Node's default authorities.
 */
export async function createDispatcher(passage: EgressRoute, secureContext?: SecureContext): Promise<Dispatcher> {
  const { upstream } = passage;
  return upstream
    ? new ProxyAgent({
        uri: upstream.origin,
        headers: upstreamLogin(upstream),
        proxyTunnel: false,
        requestTls: { secureContext },
      })
    : new Agent({ connect: { ...pinned(passage), secureContext } });
}
