import type { Bot } from "../bot.ts";
import { getFreshChannel } from "../channels.ts";
import { slackDisplayName } from "../people.ts";
import type { Names } from "./decode.ts";

/** Each lookup may cost a Slack call. Mentions past this limit are shown as their labels or ids. */
const MAX_NAMES = 25;

/** Resolves `@` and `#` ids to names. Private channels are skipped, because the requester may not be a member. */
export async function resolveMentions(bot: Bot, mentions: readonly string[]): Promise<Names> {
  async function lookUp(mention: string): Promise<[string, string][]> {
    if (mention.startsWith("@")) return [[mention, await slackDisplayName(bot, mention.slice(1))]];
    if (!/^#[CG][A-Z0-9]+$/.test(mention)) return [];
    const channel = await getFreshChannel(bot, mention.slice(1));
    return channel.private ? [] : [[mention, channel.name]];
  }
  return new Map((await Promise.all([...new Set(mentions)].slice(0, MAX_NAMES).map(lookUp))).flat());
}
