import { sliceText } from "#core/cut.ts";
import { resultLines } from "#core/delivery.ts";
import { callKey } from "#core/events.ts";
import { lines } from "#core/text.ts";
import type { RunView } from "#engine/runs/view.ts";
import type { Approval } from "#platform/db/generated/client.ts";
import { planMessages, questionMessage } from "./asking.ts";
import { button, escapeAndTruncate, footnote, type RunMessage, section } from "./blocks.ts";
import { card } from "./card.ts";
import { markdownToSlack } from "./markdown.ts";
import { escapeText, inlineCode, linkTo, textToSlack } from "./mrkdwn.ts";
import type { Progress } from "./progress.ts";
import { codeBlock, MAX_MESSAGE_CHARACTERS, split } from "./split.ts";

const MAX_REPLY_CHARACTERS = 60_000;
const MAX_REPLY_PARTS = 20;
const MAX_CALL_CHARACTERS = 2500;
const MAX_HOSTS = 3;
const MAX_QUOTE_CHARACTERS = 2000;
const MAX_QUOTE_LINES = 200;

function outcomeOf({ status, decidedBy, forThread }: Approval): string {
  const by = escapeAndTruncate(decidedBy ?? "", 100);
  if (status === "allowed") return `Allowed by ${by}${forThread ? " for this thread" : ""}`;
  return status === "denied" ? `Denied by ${by}` : "Not answered";
}

/**
 * Builds an approval request that shows the call's full input. It is a separate message, because editing the card would
 * notify nobody.
 */
function approvalMessage(approval: Approval, input: unknown, run: RunView, asker: string): RunMessage {
  const { id, status, tool, reason, escalated } = approval;
  const command = tool === "bash" && (input as { command?: unknown } | null)?.command;
  const call = `${tool} ${typeof command === "string" ? command : JSON.stringify(input, null, 2)}`;
  const isCut = escapeText(call).length > MAX_CALL_CHARACTERS;
  const pending = status === "pending";
  const need = escalated ? "A second person's approval needed" : "Approval needed";
  const title = pending ? `${asker && `<@${asker}> `}*${need}*` : `*${outcomeOf(approval)}*`;
  const forThread = escalated ? [] : [button("approve_thread", { id, thread: true })];
  const buttons = [button("approve", { id }), ...forThread, button("deny", { id })];
  return {
    key: id,
    state: status,
    stale: !pending,
    text: title,
    blocks: [
      section(`${title}\n${escapeAndTruncate(reason, 1000)}`),
      section(codeBlock(escapeAndTruncate(call, MAX_CALL_CHARACTERS))),
      ...(isCut ? [footnote(`This is only the start. ${linkTo(run.url, "Read the whole call")} first.`)] : []),
      ...(pending ? [{ type: "actions" as const, elements: buttons }] : []),
    ],
  };
}

function refusedHostMessage(host: string, run: RunView): RunMessage {
  const text = `The sandbox may not reach ${inlineCode(host)}.`;
  return { key: `host:${host}`, text, blocks: [section(text, button("allow_host", { thread: run.thread, host }))] };
}

function reply(run: RunView): RunMessage[] {
  const { reply, error, url } = run;
  const whole = reply ?? "";
  // Escapes and a table's padding can make a text many times longer.
  const parts = split(markdownToSlack(sliceText(whole, 0, MAX_REPLY_CHARACTERS).toWellFormed()), {
    most: MAX_REPLY_PARTS + 1,
  });
  const isCut = whole.length > MAX_REPLY_CHARACTERS || parts.length > MAX_REPLY_PARTS;
  const notes = [
    ...(isCut ? [{ text: `The rest is on ${linkTo(url, "the run's page")}.` }] : []),
    ...(error ? [{ text: `:warning: ${escapeAndTruncate(error, 3000)}` }] : []),
  ];
  const messages = [...parts.slice(0, MAX_REPLY_PARTS), ...split(notes)];
  // The result lines join the reply's last message if they fit, so that the two are read together.
  const result = split([{ text: textToSlack(lines(resultLines(run))) }]);
  const together = [messages.at(-1), ...result].filter(Boolean).join("\n\n");
  const all =
    together && together.length <= MAX_MESSAGE_CHARACTERS
      ? [...messages.slice(0, -1), together]
      : [...messages, ...result];
  return all.map((text, index) => ({ key: `reply:${index}`, text }));
}

/** Quotes what people wrote to the run. What they wrote in Slack is marked as posted, and so is not repeated. */
function quotedMessages({ messages, surface }: Progress): RunMessage[] {
  // A schedule's or trigger's request is configured text, which its owner did not just write.
  const written =
    surface === "schedule" || surface === "trigger"
      ? messages.filter(({ text }) => text !== messages[0]?.text)
      : messages;
  return written.map(({ id, author = "", text }) => {
    const who = `*${escapeAndTruncate(author, 100)}* wrote, outside Slack:`;
    const quote = escapeAndTruncate(text, MAX_QUOTE_CHARACTERS).split("\n", MAX_QUOTE_LINES).join("\n>");
    return { key: id, text: who, blocks: [section(`${who}\n>${quote}`)] };
  });
}

/** Returns all the messages that a run's thread should contain, in order. */
export function messagesFor(run: RunView, progress: Progress, asker: string): RunMessage[] {
  return [
    ...quotedMessages(progress),
    card(run, progress),
    ...progress.approvals
      .filter((approval) => progress.held.has(callKey(approval)))
      .flatMap((approval) => {
        if (approval.kind === "question") return questionMessage(approval, asker);
        if (approval.kind === "plan") return planMessages(approval, run.url, asker);
        return approvalMessage(approval, progress.held.get(callKey(approval)), run, asker);
      }),
    ...[...progress.hosts].slice(0, MAX_HOSTS).map((host) => refusedHostMessage(host, run)),
    ...(run.endedAt ? reply(run) : []),
  ];
}
