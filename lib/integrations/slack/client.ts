import type { Logger, LogLevel, WebClient, WebClientOptions } from "@slack/web-api";
import { log } from "#core/log.ts";
import type { Config } from "#platform/config/load.ts";

export const TIMEOUT_MS = 20_000;

/** Replaces the SDKs' logger, which prints to stdout and, at the debug level, includes messages and tokens. */
export const sdkLogger: Logger = {
  debug() {},
  info() {},
  warn: (...parts) => log.warn(`Slack: ${parts.join(" ")}`),
  error: (...parts) => log.error(`Slack: ${parts.join(" ")}`),
  getLevel: () => "warn" as LogLevel,
  setLevel() {},
  setName() {},
};

/**
 * Turns off the SDK's retries: they would resend a message whose response was lost, and one 429 would pause every
 * method.
 */
export function clientOptions({ variables }: Config): WebClientOptions {
  const slackApiUrl = variables.SLACK_API_URL?.trim() || undefined;
  return { slackApiUrl, logger: sdkLogger, timeout: TIMEOUT_MS, retryConfig: { retries: 0 } };
}

export async function webClient(config: Config, token: string, more?: WebClientOptions): Promise<WebClient> {
  const { WebClient } = await import("@slack/web-api");
  return new WebClient(token, { ...clientOptions(config), rejectRateLimitedCalls: true, ...more });
}

/** The Slack user and workspace that the bot token belongs to. */
export interface BotIdentity {
  userId: string;
  name: string;
  teamId: string;
  team: string;
  scopes: string[] | undefined;
}

export async function fetchBotIdentity(web: WebClient): Promise<BotIdentity> {
  const { user_id = "", user = "", team_id = "", team = "", response_metadata } = await web.auth.test();
  return { userId: user_id, name: user, teamId: team_id, team, scopes: response_metadata?.scopes };
}

/** Returns the error code of a failed Slack API call, such as `channel_not_found`. */
export function slackErrorCode(error: unknown): string | undefined {
  return (error as { data?: { error?: string } } | undefined)?.data?.error;
}
