// The HTTP proxy on a sandbox's socket.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { AppError, messageOf } from "#core/errors.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { createDispatcher, openSocket } from "./connect.ts";
import { acceptDial } from "./dial.ts";
import { checkEgress, type EgressAccess, type EgressRoute, reportRefusal } from "./policy.ts";
import { isRegistry } from "./registries/discover.ts";
import { readFromRegistry, serveRegistryTunnel } from "./registries/proxy.ts";
import { registryDispatcher } from "./registries/read.ts";
import { failureStatus, hasBody, sendReply, sendRequest } from "./relay.ts";

const CONNECTED = "HTTP/1.1 200 Connection established\r\n\r\n";

interface Admitted extends EgressRoute {
  url: URL;
  /** A registry is read-only even when an allow list names it too. */
  isRegistry: boolean;
}

async function admit(services: Services, access: EgressAccess, address: string): Promise<Admitted> {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol) || url.hostname.length > 255)
    throw new AppError("invalid", "This is not an address that the proxy can read.");
  let verdict = await checkEgress(services, access, url);
  if ("reason" in verdict && verdict.host && access.findMoreRegistries) {
    await access.findMoreRegistries();
    verdict = await checkEgress(services, access, url);
  }
  if ("reason" in verdict) throw reportRefusal(access, verdict);
  return { ...verdict, url, isRegistry: await isRegistry(services, verdict) };
}

/** Forwards a plain HTTP proxy request, which names an absolute URL. */
export async function forwardProxyRequest(
  services: Services,
  access: EgressAccess,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const passage = await admit(services, access, request.url ?? "");
  const dispatcher = await (passage.isRegistry ? registryDispatcher(services, passage) : createDispatcher(passage));
  if (response.closed) return dispatcher.destroy();
  response.once("close", () => dispatcher.destroy());
  const { url } = passage;
  if (passage.isRegistry) return readFromRegistry(services, access, dispatcher, url, request, response);
  const { method = "GET", headers } = request;
  const body = hasBody(request) ? request : undefined;
  await sendReply(await sendRequest(dispatcher, { url, method, headers, body }, response), response);
}

/** Handles a CONNECT request. Never rejects. */
export async function handleConnect(
  services: Services,
  access: EgressAccess,
  request: IncomingMessage,
  inside: Duplex,
  head: Buffer,
): Promise<void> {
  const gone = new AbortController();
  inside.on("error", () => {}).once("close", () => gone.abort());
  if (acceptDial(request.url ?? "", inside, head)) return;
  try {
    const passage = await admit(services, access, `https://${request.url}`);
    if (passage.isRegistry) {
      inside.write(CONNECTED);
      inside.unshift(head);
      return await serveRegistryTunnel(services, access, passage, inside, gone.signal).catch((error) => {
        if (!gone.signal.aborted) logError("could not serve a tunnel to a registry")(error);
        inside.destroy();
      });
    }
    const outside = await openSocket(passage, gone.signal);
    inside.write(CONNECTED);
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
