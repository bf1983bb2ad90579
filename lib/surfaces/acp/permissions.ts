import type { AgentContext, PermissionOption, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { isAppError, messageOf } from "#core/errors.ts";
import { call } from "../cli/api.ts";
import { fenced } from "./prompt.ts";
import { toolText } from "./transcript.ts";

const OPTIONS: PermissionOption[] = [
  { optionId: "allow", name: "Allow once", kind: "allow_once" },
  { optionId: "allow-thread", name: "Allow for this thread", kind: "allow_always" },
  { optionId: "deny", name: "Deny", kind: "reject_once" },
];

/**
 * Asks the user to approve a held call. Returns a message to show if that fails, or if the call is escalated.
 * Aborting `signal` withdraws the question.
 */
export async function askPermission(
  editor: AgentContext,
  sessionId: string,
  toolCall: ToolCallUpdate,
  { approval: id, reason, escalated }: { approval: string; reason: string; escalated?: boolean },
  signal: AbortSignal,
): Promise<string | undefined> {
  // An editor's user is normally the requester, whose "Allow" would be refused.
  if (escalated)
    return `\n\n${fenced(reason)}\n\nThe call is held until a second person allows it, on the Inbox page or with \`approvals approve ${id}\`.\n\n`;
  try {
    const { outcome } = await editor.request(
      "session/request_permission",
      { sessionId, toolCall: { ...toolCall, content: [toolText(reason)] }, options: OPTIONS },
      { cancellationSignal: signal },
    );
    if (signal.aborted) return undefined;
    const chosen = outcome.outcome === "selected" ? outcome.optionId : "deny";
    const isYes = chosen === "allow" || chosen === "allow-thread";
    await (isYes
      ? call("approvals.approve", { id, thread: chosen === "allow-thread" })
      : call("approvals.deny", { id }));
    return undefined;
  } catch (error) {
    if (signal.aborted || (isAppError(error) && error.code === "conflict")) return undefined;
    return `${messageOf(error)} The call is still held: answer with \`approvals approve ${id}\` or \`approvals deny ${id}\`.`;
  }
}
