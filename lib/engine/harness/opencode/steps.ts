import type { CallRef } from "#core/events.ts";
import type { HarnessEvent } from "../contract.ts";
import type { OpenCodeEvent } from "./events.ts";
import { SUBAGENT } from "./protocol.ts";

/**
 * Returns a listener that translates a session's model output and tool calls into harness events. It returns false for
 * events that it leaves to other listeners. `within` is set for a subagent's session.
 */
export function readSteps(emit: (event: HarnessEvent) => void, within?: CallRef): (event: OpenCodeEvent) => boolean {
  const calls = new Map<string, { tool: string; input?: unknown }>();
  let lastWithText: string | undefined;

  function settle(step: string, callId: string, output: string, isError: boolean): void {
    const { tool = "unknown", input = {} } = calls.get(callId) ?? {};
    calls.delete(callId);
    if (tool === SUBAGENT) emit({ type: "subagent_ended", step, callId, output, isError });
    if (isError) emit({ type: "call_failed", step, callId, tool, input, within, reason: output });
  }

  return ({ type, data }) => {
    switch (type) {
      case "session.text.delta":
      case "session.reasoning.delta": {
        const kind = type === "session.text.delta" ? "text" : "thinking";
        if (!within) emit({ type: "delta", step: data.assistantMessageID, kind, text: data.delta });
        break;
      }
      case "session.text.ended":
      case "session.reasoning.ended": {
        const kind = type === "session.text.ended" ? "text" : "thinking";
        if (data.text) emit({ type: kind, step: data.assistantMessageID, text: data.text, within });
        if (data.text && kind === "text") lastWithText = data.assistantMessageID;
        break;
      }
      // After a broken stream, as at the output limit, OpenCode keeps the text and tells the model to continue it.
      case "session.step.failed":
      case "session.step.ended": {
        const isCut = type === "session.step.failed" || data.finish === "length";
        if (isCut && lastWithText === data.assistantMessageID) emit({ type: "text_cut", step: lastWithText, within });
        // Leave the event unhandled, so that the conversation stores the step.
        return false;
      }
      case "session.tool.input.started":
        calls.set(data.id, { tool: data.name });
        break;
      case "session.tool.called":
        emit({ type: "step", step: data.assistantMessageID });
        calls.set(data.id, { tool: "unknown", ...calls.get(data.id), input: data.input });
        break;
      case "session.tool.progress": {
        const conversation = data.metadata.sessionID;
        if (conversation)
          emit({ type: "subagent_started", conversation, step: data.assistantMessageID, callId: data.id });
        break;
      }
      case "session.tool.failed":
        settle(data.assistantMessageID, data.id, data.error.message, true);
        break;
      case "session.tool.success":
        settle(data.assistantMessageID, data.id, data.content.flatMap(({ text }) => text ?? []).join("\n"), false);
        break;
      case "session.retry.scheduled":
        emit({
          type: "retry",
          attempt: data.attempt,
          delayMs: Math.max(0, data.at - Date.now()),
          error: data.error.message,
        });
        break;
      default:
        return false;
    }
    return true;
  };
}
