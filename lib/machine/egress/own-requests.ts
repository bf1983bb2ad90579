// Sends the server's own requests, such as those to Slack, GitHub and model providers, through its upstream proxy.
// Requests made for a sandbox or for `web_fetch` do not come this way: they have dispatchers that check the address.
import type { ClientRequestArgs } from "node:http";
import https from "node:https";
import type { Duplex } from "node:stream";
import { connect } from "node:tls";
import { Agent, type Dispatcher, ProxyAgent, setGlobalDispatcher } from "undici";
import type { Services } from "#core/services.ts";
import { openSocket } from "./connect.ts";
import { authorityOf, targetOf } from "./hosts.ts";
import { upstreamFor } from "./upstream.ts";

const TUNNEL_TIMEOUT_MS = 30_000;

type ChooseProxy = (url: URL) => URL | undefined;

/** For `fetch` and undici. */
function dispatcherFor(chooseProxy: ChooseProxy): Dispatcher {
  const proxies = new Map<string, Dispatcher>();
  return new Agent().compose((direct) => (request, handler) => {
    const uri = chooseProxy(new URL(request.origin ?? ""))?.href;
    if (!uri) return direct(request, handler);
    const proxy = proxies.get(uri) ?? new ProxyAgent({ uri });
    proxies.set(uri, proxy);
    return proxy.dispatch(request, handler);
  });
}

/** For libraries that use `node:https`, as the one behind sign-in does. */
class TunnellingAgent extends https.Agent {
  private readonly chooseProxy: ChooseProxy;

  constructor(chooseProxy: ChooseProxy) {
    super(https.globalAgent.options);
    this.chooseProxy = chooseProxy;
  }

  override createConnection(
    options: ClientRequestArgs,
    done: (error: Error | null, socket?: Duplex) => void,
  ): Duplex | null | undefined {
    const url = new URL(`https://${authorityOf({ host: options.host ?? "localhost", port: Number(options.port) })}`);
    const upstream = this.chooseProxy(url);
    if (!upstream) return super.createConnection(options, done);
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), TUNNEL_TIMEOUT_MS);
    openSocket({ ...targetOf(url), upstream, addresses: [] }, late.signal)
      .finally(() => clearTimeout(timer))
      .then((socket) => done(null, connect({ ...(options as object), socket })), done);
    return undefined;
  }
}

/** Applies `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` to the whole process. A config reload can change them. */
export function routeOwnRequests(config: Services["config"]): void {
  const chooseProxy: ChooseProxy = (url) => upstreamFor(config.current.variables, url);
  setGlobalDispatcher(dispatcherFor(chooseProxy));
  https.globalAgent = new TunnellingAgent(chooseProxy);
}
