import type { WebClient } from "@slack/web-api";
import type { Services } from "#core/services.ts";
import type { BotIdentity } from "./client.ts";
import type { Sender } from "./show/sender.ts";

/** The dependencies of the node that currently runs the Slack bot. */
export interface Bot {
  services: Services;
  web: WebClient;
  self: BotIdentity;
  sender: Sender;
  /** Aborts when this node stops, or another takes over. */
  signal: AbortSignal;
}
