import { SocketModeClient } from "@slack/socket-mode";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { requireSecret } from "#platform/config/load.ts";
import { clientOptions, sdkLogger } from "../client.ts";
import { retryForever } from "../retry.ts";
import { storeSlackEvent } from "./incoming.ts";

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
  const client = new Client({ appToken, logger: sdkLogger, clientOptions: clientOptions(config) });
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
