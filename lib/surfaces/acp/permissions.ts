import type { AgentContext, PermissionOption, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { isAppError, messageOf } from "#core/errors.ts";
import type { EventData } from "#core/events.ts";
import { planOf, questionOf } from "#core/waiting.ts";
import { call } from "../cli/api.ts";
import { fenced } from "./prompt.ts";
import { toolText } from "./transcript.ts";

/** Something that the run has put to a person. */
export type Asking = EventData["approval_requested"] & { toolCall: ToolCallUpdate };

/** A button. One with no command leaves the answer to the user's next message. */
type Choice = PermissionOption & { command?: [name: string, input?: object] };

const CALL_CHOICES: Choice[] = [
  { optionId: "allow", name: "Allow once", kind: "allow_once", command: ["approvals.approve"] },
  {
    ...{ optionId: "allow-thread", name: "Allow for this thread", kind: "allow_always" },
    command: ["approvals.approve", { thread: true }],
  },
  { optionId: "deny", name: "Deny", kind: "reject_once", command: ["approvals.deny"] },
];

const PLAN_CHOICES: Choice[] = [
  { optionId: "allow", name: "Approve the plan", kind: "allow_once", command: ["approvals.approve"] },
  { optionId: "reply", name: "Send it back with comments", kind: "reject_once" },
];

function describe({ kind, reason, toolCall }: Asking): { text: string; choices: Choice[] } {
  if (kind === "plan") return { text: planOf(toolCall.rawInput), choices: PLAN_CHOICES };
  if (kind !== "question") return { text: reason, choices: CALL_CHOICES };
  const { question, options } = questionOf(toolCall.rawInput);
  const answers = options.map(
    (text, index): Choice => ({
      ...{ optionId: `option-${index + 1}`, name: text, kind: "allow_once" },
      command: ["approvals.answer", { text }],
    }),
  );
  const other: Choice = { optionId: "reply", name: "Something else", kind: "reject_once" };
  return { text: question, choices: answers.length > 0 ? [...answers, other] : [] };
}

/**
 * Puts a held call, a question or a plan to the user. Returns a `message` to show, if there is one, and whether the
 * user must now type a reply. Aborting `signal` withdraws the buttons.
 */
export async function askInEditor(
  editor: AgentContext,
  sessionId: string,
  asking: Asking,
  signal: AbortSignal,
): Promise<{ message?: string; needsReply?: boolean }> {
  const { approval: id, kind, escalated, toolCall } = asking;
  const { text, choices } = describe(asking);
  // An editor's user is normally the requester, whose "Allow" would be refused.
  if (escalated)
    return {
      message: `\n\n${fenced(text)}\n\nThe call is held until a second person allows it, on the Inbox page or with \`approvals approve ${id}\`.\n\n`,
    };
  const reply = { message: kind === "plan" ? "\n\nWhat should change in the plan?" : `\n\n${text}`, needsReply: true };
  if (choices.length === 0) return reply;
  try {
    const options = choices.map(({ command: _, ...option }) => option);
    const { outcome } = await editor.request(
      "session/request_permission",
      { sessionId, toolCall: { ...toolCall, content: [toolText(text)] }, options },
      { cancellationSignal: signal },
    );
    if (signal.aborted) return {};
    const chosenId = outcome.outcome === "selected" && outcome.optionId;
    const { command } = choices.find(({ optionId }) => optionId === chosenId) ?? choices.at(-1) ?? {};
    if (!command) return reply;
    await call(command[0], { id, ...command[1] });
    return {};
  } catch (error) {
    if (signal.aborted || (isAppError(error) && error.code === "conflict")) return {};
    if (kind === "question") return reply;
    return {
      message: `${messageOf(error)} The ${kind ?? "call"} is still held: answer with \`approvals approve ${id}\` or \`approvals deny ${id}\`.`,
    };
  }
}
