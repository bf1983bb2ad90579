import type { Button, KnownBlock } from "@slack/types";
import { planOf, questionOf } from "#core/waiting.ts";
import type { Approval } from "#platform/db/generated/client.ts";
import { button, escapeAndTruncate, footnote, optionButton, type RunMessage, section } from "./blocks.ts";
import { markdownToSlack } from "./markdown.ts";
import { linkTo } from "./mrkdwn.ts";
import { split } from "./split.ts";

const MAX_SECTION_CHARACTERS = 3000;
const MAX_PLAN_PARTS = 10;

/** A run that was not asked for in Slack has no asker to notify. */
const mention = (asker: string): string => asker && `<@${asker}> `;

const actions = (elements: Button[]): KnownBlock[] => (elements.length > 0 ? [{ type: "actions", elements }] : []);

function outcomeOf({ kind, status, decidedBy, note }: Approval): string {
  if (status === "expired") return "*Not answered*";
  const [allowed, denied] = kind === "plan" ? ["Plan approved", "Plan sent back"] : ["Answered", "Declined"];
  const words = note ? `: ${escapeAndTruncate(note, 1000)}` : "";
  return `*${status === "allowed" ? allowed : denied} by ${escapeAndTruncate(decidedBy ?? "", 100)}*${words}`;
}

function toMessage(approval: Approval, title: string, body: KnownBlock[], controls: KnownBlock[]): RunMessage {
  const { id, status } = approval;
  const isOpen = status === "pending";
  const text = isOpen ? title : outcomeOf(approval);
  const blocks = isOpen ? [section(text), ...body, ...controls] : [...body, section(text)];
  return { key: id, state: status, stale: !isOpen, text, blocks };
}

export function questionMessage(approval: Approval, asker: string): RunMessage {
  const { question, options } = questionOf(approval.input);
  const buttons = options.map((option, index) => optionButton(approval.id, option, index));
  // A button cuts a long option, and nobody should choose what they cannot read.
  const isCut = buttons.some(({ text }, index) => text.text !== options[index]);
  const listed = isCut ? [options.map((option) => `• ${option}`).join("\n")] : [];
  const body = [question, ...listed].map((text) => section(escapeAndTruncate(text, MAX_SECTION_CHARACTERS)));
  const hint = footnote(buttons.length > 0 ? "Or reply in this thread." : "Reply in this thread.");
  return toMessage(approval, `${mention(asker)}*A question for you*`, body, [...actions(buttons), hint]);
}

/** A plan can be longer than a message's blocks may be, so its text is posted first and its buttons follow. */
export function planMessages(approval: Approval, runUrl: string, asker: string): RunMessage[] {
  const { id, status, input } = approval;
  const parts = split(markdownToSlack(planOf(input)), { most: MAX_PLAN_PARTS + 1 });
  const rest =
    parts.length > MAX_PLAN_PARTS
      ? [footnote(`This is only the start. ${linkTo(runUrl, "Read the whole plan")} first.`)]
      : [];
  const controls = [
    ...actions([button("approve_plan", { id }), button("send_back", { id })]),
    footnote("Or reply in this thread with what should change."),
  ];
  return [
    ...parts
      .slice(0, MAX_PLAN_PARTS)
      .map((text, index) => ({ key: `${id}:${index}`, text, stale: status !== "pending" })),
    toMessage(approval, `${mention(asker)}*The plan above needs your approval*`, rest, controls),
  ];
}
