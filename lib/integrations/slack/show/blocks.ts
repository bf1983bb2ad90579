import type { Button, KnownBlock } from "@slack/types";
import { escapeText } from "./mrkdwn.ts";

export interface Content {
  /** With blocks, it shows in notifications alone. */
  text: string;
  blocks?: KnownBlock[];
}

/** One of the messages that stand for a run in its thread. */
export interface Shown extends Content {
  /** Stays the same while the content changes. */
  key: string;
  /** Changes when an edit should go ahead of mere progress. A message with none is never edited. */
  state?: string;
  /** Not worth posting, if it has not been. */
  stale?: boolean;
}

/** By action id. A button's value is its command's input. */
export const BUTTONS = {
  stop: { label: "Stop", command: "runs.stop", style: undefined },
  stop_now: { label: "Stop now", command: "runs.stop", style: "danger" },
  approve: { label: "Allow once", command: "approvals.approve", style: "primary" },
  approve_thread: { label: "Allow for this thread", command: "approvals.approve", style: undefined },
  deny: { label: "Deny", command: "approvals.deny", style: "danger" },
  allow_host: { label: "Allow for this thread", command: "egress.allow", style: undefined },
} as const;

export function button(action: keyof typeof BUTTONS, input: object): Button {
  const { label, style } = BUTTONS[action];
  const text = { type: "plain_text" as const, text: label };
  return { type: "button", action_id: action, value: JSON.stringify(input), text, style };
}

/** Escaped text of at most this length. Escaping makes it longer, so it is cut afterwards. */
export function clipped(text: string, length: number): string {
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
