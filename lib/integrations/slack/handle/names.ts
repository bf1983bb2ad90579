import type { Bot } from "../bot.ts";
import { freshChannel } from "../channels.ts";
import { nameOf } from "../people.ts";
import type { Names } from "./decode.ts";

/** Each may cost a call to Slack. The rest show as their labels or ids. */
const MAX_NAMES = 25;

/** Looks up `@` and `#` ids. A private channel's name is not given out, since the asker may be outside it. */
export async function namesFor(bot: Bot, mentions: readonly string[]): Promise<Names> {
  async function lookUp(mention: string): Promise<[string, string][]> {
    if (mention.startsWith("@")) return [[mention, await nameOf(bot, mention.slice(1))]];
    if (!/^#[CG][A-Z0-9]+$/.test(mention)) return [];
    const channel = await freshChannel(bot, mention.slice(1));
    return channel.private ? [] : [[mention, channel.name]];
  }
  return new Map((await Promise.all([...new Set(mentions)].slice(0, MAX_NAMES).map(lookUp))).flat());
}
