import type { WebClient } from "@slack/web-api";
import { log } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import type { Text } from "#core/text.ts";
import type { Origin } from "../receive/incoming.ts";
import { isFinal, pause, persist } from "../retry.ts";
import type { Content } from "./blocks.ts";
import { fromText } from "./mrkdwn.ts";
import { split } from "./split.ts";

/** Slack allows a message a second in each channel, and 50 edits a minute in all. */
const POST_GAP_MS = 1000;
const EDIT_GAP_MS = 1250;
const MAX_ANSWER_PARTS = 5;
const ANSWER_TRIES = 4;

type Place = Pick<Origin, "channel" | "threadTs">;

interface Edit {
  channel: string;
  ts: string;
  content: Content;
  urgent: boolean;
  sent: PromiseWithResolvers<void>;
}

function partsOf(text: Text): string[] {
  const parts = split([{ text: fromText(text) }], { most: MAX_ANSWER_PARTS + 1 });
  if (parts.length <= MAX_ANSWER_PARTS) return parts;
  return [...parts.slice(0, MAX_ANSWER_PARTS), "The rest is too long for Slack. The CLI prints all of it."];
}

/** Everything that the bot writes goes through here, within Slack's rate limits. */
export class Sender {
  private readonly web: WebClient;
  private readonly signal: AbortSignal;
  private readonly inTurn = serialByKey();
  /** The newest content of each message that waits for an edit, longest wait first. */
  private readonly edits = new Map<string, Edit>();
  /** Those whose trouble has been logged. */
  private readonly failing = new Set<string>();

  constructor(web: WebClient, signal: AbortSignal) {
    this.web = web;
    this.signal = signal;
  }

  /** Calls in one lane go one at a time, with a gap after each. */
  private paced<Result>(lane: string, gapMs: number, call: () => Promise<Result>): Promise<Result> {
    const result = this.inTurn(lane, call);
    this.inTurn(lane, () => pause(gapMs, this.signal));
    return result;
  }

  /** Answers the message's `ts`. It carries `mark` unseen, by which it can be found again. */
  async post({ channel, threadTs }: Place, { text, blocks }: Content, mark?: string): Promise<string> {
    const metadata = mark ? { event_type: "switchboard_post", event_payload: { mark } } : undefined;
    // An unfurl would have Slack fetch whatever address a model wrote.
    const message = { channel, thread_ts: threadTs, text, blocks, metadata, unfurl_links: false, unfurl_media: false };
    return (await this.paced(channel, POST_GAP_MS, () => this.web.chat.postMessage(message))).ts ?? "";
  }

  /** A command is not run again, so its answer gets more tries, even at the risk of arriving twice. */
  private async answer(text: Text, send: (part: string) => Promise<unknown>): Promise<void> {
    for (const part of partsOf(text)) {
      const refusal = await persist("could not answer in Slack", this.signal, (failures) =>
        send(part).then(
          () => undefined,
          (error: Error) => (isFinal(error) || failures + 1 === ANSWER_TRIES ? error : Promise.reject(error)),
        ),
      );
      if (refusal) throw refusal;
    }
  }

  say(place: Place, text: Text): Promise<void> {
    return this.answer(text, (part) => this.post(place, { text: part }));
  }

  /** For one person's eyes. Slack shows it in a thread only if that has replies, so it goes where they wrote. */
  whisper({ channel, threadTs, user }: Origin, text: Text): Promise<void> {
    return this.answer(text, (part) => this.web.chat.postEphemeral({ channel, thread_ts: threadTs, user, text: part }));
  }

  /** Resolves once the message holds this content or a later one, or cannot be edited, or the bot stops. */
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
      if (!this.signal.aborted && !isFinal(error)) {
        this.failing.add(key);
        // To the back of the line, so that one channel's trouble holds up no other card.
        const again = this.edits.get(key)?.sent.promise ?? this.edit(channel, ts, content, false);
        return sent.resolve(again);
      }
      this.failing.delete(key);
    }
    sent.resolve();
  }
}
