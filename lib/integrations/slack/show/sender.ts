import type { WebClient } from "@slack/web-api";
import { pause } from "#core/abort.ts";
import { log } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import type { Text } from "#core/text.ts";
import type { Origin } from "../receive/incoming.ts";
import { isPermanentError, retryForever } from "../retry.ts";
import type { Content } from "./blocks.ts";
import { textToSlack } from "./mrkdwn.ts";
import { split } from "./split.ts";

/** Slack allows one message per second in each channel, and 50 edits per minute overall. */
const POST_GAP_MS = 1000;
const EDIT_GAP_MS = 1250;
const MAX_REPLY_PARTS = 5;
const REPLY_ATTEMPTS = 4;

type Place = Pick<Origin, "channel" | "threadTs">;

interface Edit {
  channel: string;
  ts: string;
  content: Content;
  urgent: boolean;
  sent: PromiseWithResolvers<void>;
}

function partsOf(text: Text): string[] {
  const parts = split([{ text: textToSlack(text) }], { most: MAX_REPLY_PARTS + 1 });
  if (parts.length <= MAX_REPLY_PARTS) return parts;
  return [...parts.slice(0, MAX_REPLY_PARTS), "The rest is too long for Slack. The CLI prints all of it."];
}

/** Sends all of the bot's messages and edits, within Slack's rate limits. */
export class Sender {
  private readonly web: WebClient;
  private readonly signal: AbortSignal;
  private readonly inTurn = serialByKey();
  /** The latest content of each message that is waiting for an edit, oldest first. */
  private readonly edits = new Map<string, Edit>();
  /** The messages whose failed edit has already been logged. */
  private readonly failing = new Set<string>();

  constructor(web: WebClient, signal: AbortSignal) {
    this.web = web;
    this.signal = signal;
  }

  /** Runs the calls in a lane one at a time, with a pause after each. */
  private paced<Result>(lane: string, gapMs: number, call: () => Promise<Result>): Promise<Result> {
    const result = this.inTurn(lane, call);
    this.inTurn(lane, () => pause(gapMs, this.signal));
    return result;
  }

  /**
   * Posts a message and returns its `ts`. `mark` is stored as hidden metadata, so that the message can be found again.
   */
  async post({ channel, threadTs }: Place, { text, blocks }: Content, mark?: string): Promise<string> {
    const metadata = mark ? { event_type: "switchboard_post", event_payload: { mark } } : undefined;
    // Unfurling would make Slack fetch any URL that a model wrote.
    const message = { channel, thread_ts: threadTs, text, blocks, metadata, unfurl_links: false, unfurl_media: false };
    return (await this.paced(channel, POST_GAP_MS, () => this.web.chat.postMessage(message))).ts ?? "";
  }

  /**
   * Sends a command's reply. The command cannot be run again, so sending is retried even at the risk of a duplicate.
   */
  private async sendReply(text: Text, send: (part: string) => Promise<unknown>): Promise<void> {
    const isFinal = (error: unknown, attempts: number): boolean =>
      isPermanentError(error) || attempts === REPLY_ATTEMPTS;
    for (const part of partsOf(text))
      await retryForever("could not answer in Slack", this.signal, () => send(part), isFinal);
  }

  say(place: Place, text: Text): Promise<void> {
    return this.sendReply(text, (part) => this.post(place, { text: part }));
  }

  /**
   * Sends a message that only one user sees. Slack shows it in a thread only if the thread has replies, so it goes
   * where the user wrote.
   */
  sendEphemeral({ channel, threadTs, user }: Origin, text: Text): Promise<void> {
    return this.sendReply(text, (part) =>
      this.web.chat.postEphemeral({ channel, thread_ts: threadTs, user, text: part }),
    );
  }

  /** Queues an edit. Resolves once this or newer content is sent, the edit fails permanently, or the bot stops. */
  edit(channel: string, ts: string, content: Content, urgent: boolean): Promise<void> {
    const key = `${channel}:${ts}`;
    const waiting = this.edits.get(key);
    const sent = waiting?.sent ?? Promise.withResolvers<void>();
    this.edits.set(key, { channel, ts, content, urgent: urgent || waiting?.urgent === true, sent });
    if (!waiting) this.paced("edits", EDIT_GAP_MS, () => this.editNext());
    return sent.promise;
  }

  private async editNext(): Promise<void> {
    const all = [...this.edits];
    const next = all.find(([, edit]) => edit.urgent) ?? all[0];
    if (!next) return;
    const [key, { channel, ts, content, sent }] = next;
    this.edits.delete(key);
    try {
      await this.web.chat.update({ channel, ts, text: content.text, blocks: content.blocks ?? [], parse: "none" });
      this.failing.delete(key);
    } catch (error) {
      if (!this.signal.aborted && !this.failing.has(key)) log.warn({ err: error }, "could not edit a Slack message");
      if (!this.signal.aborted && !isPermanentError(error)) {
        this.failing.add(key);
        // Requeue the edit at the back, so that errors in one channel do not delay other cards.
        const again = this.edits.get(key)?.sent.promise ?? this.edit(channel, ts, content, false);
        return sent.resolve(again);
      }
      this.failing.delete(key);
    }
    sent.resolve();
  }
}
