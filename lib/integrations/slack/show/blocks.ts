import type { Button, KnownBlock } from "@slack/types";
import { headline } from "#core/text.ts";
import { escapeText } from "./mrkdwn.ts";

export interface Content {
  /** If the message has blocks, Slack shows this text only in notifications. */
  text: string;
  blocks?: KnownBlock[];
}

/** One of the messages that represent a run in its Slack thread. */
export interface RunMessage extends Content {
  /** Identifies the message across edits. */
  key: string;
  /** An edit that changes this goes ahead of progress edits. A message without a state is never edited. */
  state?: string;
  /** The message is out of date, so it is skipped unless it was already posted. */
  stale?: boolean;
}

/** The buttons, keyed by action id. A button's value is the input of its command. */
export const BUTTONS = {
  stop: { label: "Stop", command: "runs.stop", style: undefined },
  stop_now: { label: "Stop now", command: "runs.stop", style: "danger" },
  approve: { label: "Allow once", command: "approvals.approve", style: "primary" },
  approve_thread: { label: "Allow for this thread", command: "approvals.approve", style: undefined },
  deny: { label: "Deny", command: "approvals.deny", style: "danger" },
  approve_plan: { label: "Approve the plan", command: "approvals.approve", style: "primary" },
  send_back: { label: "Send it back", command: "approvals.deny", style: undefined },
  answer: { label: "Answer", command: "approvals.answer", style: undefined },
  allow_host: { label: "Allow for this thread", command: "egress.allow", style: undefined },
} as const;

export function button(action: keyof typeof BUTTONS, input: object): Button {
  const { label, style } = BUTTONS[action];
  const text = { type: "plain_text" as const, text: label };
  return { type: "button", action_id: action, value: JSON.stringify(input), text, style };
}

const MAX_LABEL_CHARACTERS = 75;

/** The buttons of one block need different action ids, so each option's has its number after a colon. */
export function optionButton(id: string, text: string, index: number): Button {
  const label = { type: "plain_text" as const, text: headline(text, MAX_LABEL_CHARACTERS), emoji: false };
  return { ...button("answer", { id, text }), action_id: `answer:${index}`, text: label };
}

/** Escapes text and truncates it to `length`. Truncating comes last, because escaping makes text longer. */
export function escapeAndTruncate(text: string, length: number): string {
  const escaped = escapeText(text);
  return escaped.length <= length ? escaped : `${escaped.slice(0, length - 1).replace(/&\w*$|[\ud800-\udbff]$/, "")}…`;
}

// Without `verbatim`, Slack would turn a plain @here into a ping.
export function section(text: string, accessory?: Button): KnownBlock {
  return { type: "section", text: { type: "mrkdwn", text, verbatim: true }, accessory };
}

export function footnote(text: string): KnownBlock {
  return { type: "context", elements: [{ type: "mrkdwn", text, verbatim: true }] };
}
