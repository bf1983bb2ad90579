import { SocketModeClient } from "@slack/socket-mode";
import { secretOf } from "#config/load.ts";
import { logged } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { clientOptions, sdkLogger } from "../client.ts";
import { persist } from "../retry.ts";
import { receive } from "./incoming.ts";

/** Receives by Socket Mode. Slack spreads events over all nodes' connections. Answers how to hang up. */
export function listenOnSocket(services: Services): () => void {
  const config = services.config.current;
  const client = new SocketModeClient({
    appToken: secretOf(config, "SLACK_APP_TOKEN"),
    logger: sdkLogger,
    // When its retries run out, the SDK never connects again.
    clientOptions: { ...clientOptions(config), retryConfig: { retries: 10, maxTimeout: 30_000, forever: true } },
  });
  client.on("slack_event", ({ body, ack }: { body: unknown; ack(): Promise<void> }) => {
    receive(services, body)
      .then(() => ack())
      .catch(logged("could not take a Slack event"));
  });

  const stopping = new AbortController();
  persist("could not connect to Slack with SLACK_APP_TOKEN", stopping.signal, () => client.start());
  return () => {
    stopping.abort();
    client.disconnect();
  };
}
