import { SocketModeClient } from "@slack/socket-mode";
import { logged } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { secretOf } from "#platform/config/load.ts";
import { clientOptions, sdkLogger } from "../client.ts";
import { persist } from "../retry.ts";
import { receive } from "./incoming.ts";

/** Receives by Socket Mode. Slack spreads events over all nodes' connections. Answers how to hang up. */
export function listenOnSocket(services: Services): () => void {
  const config = services.config.current;
  const stopping = new AbortController();

  /** The SDK also calls `start` to reconnect, and after one failure would never try again. */
  class Client extends SocketModeClient {
    override async start(): ReturnType<SocketModeClient["start"]> {
      const what = "could not connect to Slack with SLACK_APP_TOKEN";
      return (await persist(what, stopping.signal, () => super.start())) ?? { ok: false };
    }
  }
  const appToken = secretOf(config, "SLACK_APP_TOKEN");
  const client = new Client({ appToken, logger: sdkLogger, clientOptions: clientOptions(config) });
  client.on("slack_event", ({ body, ack }: { body: unknown; ack(): Promise<void> }) => {
    receive(services, body)
      .then(() => ack())
      .catch(logged("could not take a Slack event"));
  });
  client.start();
  return () => {
    stopping.abort();
    client.disconnect();
  };
}
