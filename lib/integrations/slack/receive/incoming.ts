import { z } from "zod";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { hasLeft } from "../leavers.ts";
import { CHANNEL_EVENTS } from "../manifest.ts";
import { insertEvent } from "../sql.ts";
import { SLACK_EVENT_STORED } from "../topics.ts";

const file = z.object({
  id: z.string().optional(),
  file_access: z.string().optional(),
  name: z.string().nullish(),
  mimetype: z.string().optional(),
  size: z.number().optional(),
  url_private: z.string().optional(),
});

export type SlackFile = z.output<typeof file>;

const optionalText = z.string().nullish();
/** A forwarded message, a link's preview, or an app's alert. */
const attachment = z.object({
  author_name: optionalText,
  pretext: optionalText,
  title: optionalText,
  title_link: optionalText,
  text: optionalText,
  blocks: z.unknown().optional(),
  message_blocks: z.unknown().optional(),
  footer: optionalText,
  fallback: optionalText,
  fields: z.array(z.object({ title: optionalText, value: optionalText })).optional(),
});

export type Attachment = z.output<typeof attachment>;

/** Matches a new message from a person. Bot messages, edits and notices do not match. */
const message = z.object({
  type: z.enum(["message", "app_mention"]),
  subtype: z.enum(["file_share", "thread_broadcast"]).nullish(),
  bot_id: z.null().optional(),
  edited: z.null().optional(),
  user: z.string(),
  channel: z.string(),
  ts: z.string(),
  thread_ts: z.string().optional(),
  text: z.string().default(""),
  files: z.array(file).default([]),
  attachments: z.array(attachment).catch([]),
});

const channelChange = z.object({
  type: z.string(),
  subtype: z.string().optional(),
  channel: z.union([z.string(), z.object({ id: z.string() }).transform(({ id }) => id)]),
});

const idChange = z.object({
  type: z.literal("channel_id_changed"),
  old_channel_id: z.string(),
  new_channel_id: z.string(),
});

const flag = z.boolean().optional();
const personChange = z.object({
  type: z.literal("user_change"),
  user: z.object({ id: z.string(), deleted: flag, is_restricted: flag, is_ultra_restricted: flag }),
});

const rateLimited = z.object({ type: z.literal("app_rate_limited") });

const callback = z.object({ type: z.literal("event_callback"), event_id: z.string(), event: z.unknown() });

const blockActions = z.object({
  type: z.literal("block_actions"),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }),
  message: z.object({ thread_ts: z.string().optional() }).optional(),
  actions: z.tuple([z.object({ action_id: z.string(), value: z.string(), action_ts: z.string() })]),
});

/** The user who caused an event, and where it happened. */
export interface Origin {
  user: string;
  channel: string;
  threadTs?: string;
}

export interface Message extends Origin {
  kind: "message";
  id: string;
  ts: string;
  text: string;
  files: SlackFile[];
  attachments: Attachment[];
}

export interface ButtonPress extends Origin {
  kind: "press";
  id: string;
  action: string;
  value: string;
}

export type Incoming =
  | Message
  | ButtonPress
  | { kind: "channel"; id: string; channel: string }
  | { kind: "move"; id: string; from: string; to: string }
  | { kind: "person"; id: string; user: string };

/** Parses a payload from either transport. Returns undefined if the bot has no use for it. */
function toIncoming(payload: unknown): Incoming | undefined {
  const press = blockActions.safeParse(payload).data;
  if (press) {
    const [{ action_id: action, value, action_ts }] = press.actions;
    const origin = { user: press.user.id, channel: press.channel.id, threadTs: press.message?.thread_ts };
    return { kind: "press", id: `${origin.user}:${action_ts}`, ...origin, action, value };
  }

  const { event, event_id = "" } = callback.safeParse(payload).data ?? {};
  const posted = message.safeParse(event).data;
  if (posted) {
    const { user, channel, ts, thread_ts: threadTs, text, files, attachments } = posted;
    // A mention arrives as two events with different ids, so a message is identified by its channel and timestamp.
    const mayBeForBot = threadTs !== undefined || channel.startsWith("D") || text.includes("<@");
    return mayBeForBot
      ? { kind: "message", id: `${channel}:${ts}`, user, channel, ts, threadTs, text, files, attachments }
      : undefined;
  }

  const person = personChange.safeParse(event).data?.user;
  if (person) return hasLeft(person) ? { kind: "person", id: event_id, user: person.id } : undefined;

  const move = idChange.safeParse(event).data;
  if (move) return { kind: "move", id: event_id, from: move.old_channel_id, to: move.new_channel_id };

  const change = channelChange.safeParse(event).data;
  if (change && (CHANNEL_EVENTS.includes(change.type) || change.subtype?.startsWith("channel_convert_to_")))
    return { kind: "channel", id: event_id, channel: change.channel };
  return undefined;
}

/** Stores a payload, ignoring retries and duplicates. The caller may acknowledge it once this resolves. */
export async function storeSlackEvent({ sql, bus }: Services, payload: unknown): Promise<void> {
  if (rateLimited.safeParse(payload).success) log.warn("Slack is dropping events: it sends 30,000 an hour at most.");
  const incoming = toIncoming(payload);
  if (!incoming) return;
  await insertEvent(sql, incoming);
  bus.publish(SLACK_EVENT_STORED);
}
