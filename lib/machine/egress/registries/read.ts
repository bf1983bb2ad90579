// Performs a sandbox's read from a registry: adds the login, and follows the registry to where it stores its files.
import type { IncomingHttpHeaders } from "node:http";
import { Readable } from "node:stream";
import type { Dispatcher } from "undici";
import { z } from "zod";
import { readLimited } from "#core/read-limited.ts";
import type { Services } from "#core/services.ts";
import { createDispatcher } from "../connect.ts";
import { targetOf } from "../hosts.ts";
import { checkEgress, type EgressRoute } from "../policy.ts";
import { type Incoming, type Outgoing, type ProxyResponse, sendRequest } from "../relay.ts";
import { registryTrust } from "../trust.ts";
import { hostsNamedBy, isRegistry, rememberHosts } from "./discover.ts";
import { loginFor } from "./logins.ts";
import { addressesIn, pick } from "./managers/manager.ts";
import { registrySettings } from "./settings.ts";

const MAX_REDIRECTS = 5;
const MAX_INDEX_CONFIG_BYTES = 64 * 1024;
/** What a download needs. A host that a registry redirects to gets no other header of the sandbox's. */
const DOWNLOAD_HEADER = /^(accept|accept-encoding|range|if-range|user-agent)$/;

export function registryDispatcher({ config }: Services, passage: EgressRoute): Promise<Dispatcher> {
  return createDispatcher(passage, registryTrust(config.current));
}

function redirectOf({ statusCode, headers }: Incoming, from: URL): URL | undefined {
  const next = [301, 302, 303, 307, 308].includes(statusCode) && URL.parse(String(headers.location), from);
  return next && headers.location && /^https?:$/.test(next.protocol) ? next : undefined;
}

/** Whether the request names the host that it was redirected to, as it would to misuse an open redirect. */
const namesHost = ({ url, headers }: Outgoing, { hostname }: URL): boolean =>
  `${url.pathname}${url.search} ${headers.referer ?? ""}`
    .replace(/%(?:25)*([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
    .toLowerCase()
    .includes(hostname);

/**
 * Registries redirect downloads to storage hosts that many sites share. Following them here keeps such a host closed to
 * the sandbox. A redirect that is not followed goes to the client, whose next request is checked like any other.
 */
async function followRedirects(
  services: Services,
  first: Outgoing,
  firstReply: Incoming,
  response: ProxyResponse,
): Promise<Incoming> {
  const headers: IncomingHttpHeaders = Object.fromEntries(
    Object.entries(first.headers).filter(([name]) => DOWNLOAD_HEADER.test(name)),
  );
  let [from, reply] = [first.url, firstReply];
  for (let hops = 0; hops < MAX_REDIRECTS; hops++) {
    const url = redirectOf(reply, from);
    if (!url || namesHost(first, url)) break;
    if (hops === 0 && (await isRegistry(services, targetOf(url)))) break;
    const passage = await checkEgress(services, { anyPublic: true }, url);
    if ("reason" in passage) break;
    reply.body.destroy();
    const dispatcher = await registryDispatcher(services, passage);
    if (response.destroyed) await dispatcher.destroy();
    response.once("close", () => dispatcher.destroy());
    [from, reply] = [url, await sendRequest(dispatcher, { url, method: first.method, headers }, response)];
  }
  return reply;
}

/** A Cargo index names the host of its downloads in this file. Any other path could be a file that someone published. */
function isCargoIndexConfig({ config, env }: Services, url: URL): boolean {
  if (!url.pathname.endsWith("/config.json")) return false;
  const settings = registrySettings(config.current);
  const own = [...Object.values(pick(settings.env, /^CARGO_/)), settings.homeFiles[".cargo/config.toml"] ?? ""];
  const indexes = [...own.flatMap(addressesIn), ...hostsNamedBy(env, "cargo").map((host) => `https://${host}`)];
  return indexes.some((index) => url.href === new URL(`${index.replace(/\/$/, "")}/config.json`).href);
}

async function learnDownloadHost({ env }: Services, url: URL, reply: Incoming): Promise<Incoming> {
  const { bytes } = await readLimited(reply.body, MAX_INDEX_CONFIG_BYTES);
  try {
    const { dl } = z.object({ dl: z.string() }).parse(JSON.parse(new TextDecoder().decode(bytes)));
    rememberHosts(env, url.href, addressesIn(dl));
  } catch {
    // The client reports what is wrong with the file.
  }
  return { ...reply, body: Readable.from([bytes]) };
}

export async function sendRead(
  services: Services,
  dispatcher: Dispatcher,
  request: Outgoing,
  response: ProxyResponse,
): Promise<Incoming> {
  const { url } = request;
  const authorization = loginFor(registrySettings(services.config.current).logins, url);
  const namesDownloadHost = request.method === "GET" && isCargoIndexConfig(services, url);
  const headers = {
    ...request.headers,
    ...(authorization && { authorization }),
    ...(namesDownloadHost && { "accept-encoding": "identity" }),
  };
  const reply = await sendRequest(dispatcher, { ...request, headers }, response);
  // A session cookie would be as good as the login.
  if (authorization) delete reply.headers["set-cookie"];
  if (namesDownloadHost && reply.statusCode === 200) return learnDownloadHost(services, url, reply);
  return followRedirects(services, request, reply, response);
}
