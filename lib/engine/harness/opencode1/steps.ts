import type { CallRef } from "#core/events.ts";
import type { HarnessEvent } from "../contract.ts";
import type { OpenCode1Event, Part, ToolPart } from "./events.ts";
import { TASK, toVersion2 } from "./protocol.ts";

/** OpenCode turns an invalid tool call into a call to this tool. */
const INVALID = "invalid";

/**
 * Returns a listener that translates a session's model output and tool calls into harness events. `within` is set for a
 * subagent's session.
 */
export function readSteps(emit: (event: HarnessEvent) => void, within?: CallRef): (event: OpenCode1Event) => void {
  /** The ids of all steps except compaction summaries. */
  const steps = new Set<string>();
  /** The kind of each part that is still streaming. */
  const streaming = new Map<string, "text" | "thinking">();
  const cut = new Set<string>();
  const subagents = new Set<string>();

  function readCall({ id, messageID: step, callID: callId, tool, state }: Part & ToolPart): void {
    if (state.status === "pending") emit({ type: "step", step });
    const conversation = tool === TASK && state.metadata?.sessionId;
    if (conversation && !subagents.has(id)) {
      subagents.add(id);
      emit({ type: "subagent_started", conversation, step, callId });
    }
    if (state.status !== "completed" && state.status !== "error") return;
    const isError = state.status === "error" || tool === INVALID;
    const output = state.error ?? state.output ?? "";
    if (tool === TASK) emit({ type: "subagent_ended", step, callId, output, isError });
    const call = tool === INVALID ? { tool: String(state.input.tool), input: {} } : { tool, input: state.input };
    if (isError) emit({ type: "call_failed", step, callId, ...toVersion2(call), within, reason: output });
  }

  function readPart(part: Part): void {
    if (part.type === "tool") return readCall(part);
    if (part.type !== "text" && part.type !== "reasoning") return;
    const kind = part.type === "text" ? "text" : "thinking";
    if (!part.time?.end) streaming.set(part.id, kind);
    else if (streaming.delete(part.id) && part.text)
      emit({ type: kind, step: part.messageID, text: part.text, within });
  }

  return ({ type, properties }) => {
    if (type === "message.updated") {
      const { id, role, summary, finish, time } = properties.info;
      if (role === "assistant" && !summary) steps.add(id);
      if (steps.has(id) && finish === "length" && time.completed && !cut.has(id)) {
        cut.add(id);
        emit({ type: "text_cut", step: id, within });
      }
    } else if (type === "message.part.updated") {
      if (steps.has(properties.part.messageID)) readPart(properties.part);
    } else if (type === "message.part.delta") {
      const kind = streaming.get(properties.partID);
      if (kind && !within) emit({ type: "delta", step: properties.messageID, kind, text: properties.delta });
    } else if (type === "session.status" && properties.status.type === "retry") {
      const { attempt, next, message } = properties.status;
      emit({ type: "retry", attempt, delayMs: Math.max(0, next - Date.now()), error: message });
    }
  };
}
