import { SocketModeClient } from "@slack/socket-mode";
import { type Dispatcher, getGlobalDispatcher } from "undici";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { upstreamFor } from "#machine/egress/upstream.ts";
import { type Config, requireSecret } from "#platform/config/load.ts";
import { clientOptions, sdkLogger } from "../client.ts";
import { retryForever } from "../retry.ts";
import { storeSlackEvent } from "./incoming.ts";

/**
 * The SDK's WebSocket ignores the process's dispatcher. It is given one only behind a proxy, because it can close a
 * stalled connection only with its own.
 */
function proxyDispatcher(config: Config): Dispatcher | undefined {
  if (!upstreamFor(config.variables, new URL(clientOptions(config).slackApiUrl ?? "https://slack.com")))
    return undefined;
  // A WebSocket needs a connection to itself.
  return getGlobalDispatcher().compose((dispatch) => (request, handler) => {
    const overHttp1 = { ...request, allowH2: false };
    return dispatch(overHttp1, handler);
  });
}

/** Receives events over Socket Mode, and returns a function that disconnects. Slack spreads events across all nodes. */
export function listenOnSocket(services: Services): () => void {
  const config = services.config.current;
  const stopping = new AbortController();

  /** Retries `start`. The SDK also calls it to reconnect, and would give up after one failure. */
  class Client extends SocketModeClient {
    override async start(): ReturnType<SocketModeClient["start"]> {
      const what = "could not connect to Slack with SLACK_APP_TOKEN";
      return (await retryForever(what, stopping.signal, () => super.start())) ?? { ok: false };
    }
  }
  const appToken = requireSecret(config, "SLACK_APP_TOKEN");
  const client = new Client({
    appToken,
    logger: sdkLogger,
    clientOptions: clientOptions(config),
    dispatcher: proxyDispatcher(config),
  });
  client.on("slack_event", ({ body, ack }: { body: unknown; ack(): Promise<void> }) => {
    storeSlackEvent(services, body)
      .then(() => ack())
      .catch(logError("could not take a Slack event"));
  });
  client.start();
  return () => {
    stopping.abort();
    client.disconnect();
  };
}
