import type * as Slack from "@slack/web-api";
import { log } from "#core/log.ts";
import type { Config } from "#platform/config/load.ts";

export const TIMEOUT_MS = 20_000;

/** Replaces the SDKs' logger, which prints to stdout and, at the debug level, includes messages and tokens. */
export const sdkLogger: Slack.Logger = {
  debug() {},
  info() {},
  warn: (...parts) => log.warn(`Slack: ${parts.join(" ")}`),
  error: (...parts) => log.error(`Slack: ${parts.join(" ")}`),
  getLevel: () => "warn" as Slack.LogLevel,
  setLevel() {},
  setName() {},
};

/**
 * Turns off the SDK's retries: they would resend a message whose response was lost, and one 429 would pause every
 * method.
 */
export function clientOptions({ variables }: Config): Slack.WebClientOptions {
  const slackApiUrl = variables.SLACK_API_URL?.trim() || undefined;
  return { slackApiUrl, logger: sdkLogger, timeout: TIMEOUT_MS, retryConfig: { retries: 0 } };
}

export async function webClient(
  config: Config,
  token: string,
  more?: Slack.WebClientOptions,
): Promise<Slack.WebClient> {
  const { WebClient } = await import("@slack/web-api");
  return new WebClient(token, { ...clientOptions(config), rejectRateLimitedCalls: true, ...more });
}

interface Pages {
  "conversations.members": Slack.ConversationsMembersResponse;
  "conversations.replies": Slack.ConversationsRepliesResponse;
  "users.conversations": Slack.UsersConversationsResponse;
  "users.list": Slack.UsersListResponse;
}

/** Collects the items that `pick` returns from every page of a list. */
export async function listAll<Method extends keyof Pages, Item>(
  web: Slack.WebClient,
  method: Method,
  options: Record<string, unknown>,
  pick: (page: Pages[Method]) => Item[] | undefined,
): Promise<Item[]> {
  return (await Array.fromAsync(web.paginate(method, options), (page) => pick(page) ?? [])).flat();
}

/** The Slack user and workspace that the bot token belongs to. */
export interface BotIdentity {
  userId: string;
  name: string;
  teamId: string;
  team: string;
  scopes: string[] | undefined;
}

export async function fetchBotIdentity(web: Slack.WebClient): Promise<BotIdentity> {
  const { user_id = "", user = "", team_id = "", team = "", response_metadata } = await web.auth.test();
  return { userId: user_id, name: user, teamId: team_id, team, scopes: response_metadata?.scopes };
}

/** Returns the error code of a failed Slack API call, such as `channel_not_found`. */
export function slackErrorCode(error: unknown): string | undefined {
  return (error as { data?: { error?: string } } | undefined)?.data?.error;
}
