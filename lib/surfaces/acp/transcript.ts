import { stripVTControlCharacters } from "node:util";
import type { SessionUpdate, ToolCall, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import { callLine } from "#core/call-line.ts";
import { type CallRef, callKey, type Delta, type RunEvent } from "#core/events.ts";
import { eventLine } from "#engine/runs/event-line.ts";
import { fenced } from "./prompt.ts";

const KINDS = new Map<string, ToolKind>([
  ["bash", "execute"],
  ["read", "read"],
  ["edit", "edit"],
  ["write", "edit"],
  ["find", "search"],
  ["grep", "search"],
  ["web_fetch", "fetch"],
]);

const PLAN_STATUS = { pending: "pending", doing: "in_progress", done: "completed" } as const;

export const toolText = (text: string): ToolCallContent => ({ type: "content", content: { type: "text", text } });

export function textUpdates(text: string, kind: Delta["kind"] = "text"): SessionUpdate[] {
  const sessionUpdate = kind === "text" ? "agent_message_chunk" : "agent_thought_chunk";
  return text === "" ? [] : [{ sessionUpdate, content: { type: "text", text } }];
}

/** Converts one run's events and streamed text to editor updates, without sending any text twice. */
export class Transcript {
  private readonly runId: string;
  /** Labels a child run's calls with its agent, because they are shown among the parent's calls. */
  private readonly prefix: string;
  private readonly calls = new Map<string, ToolCall>();
  /** The text streamed so far for each step and kind, or null once that text is recorded. */
  private readonly streamed = new Map<string, string | null>();
  private readonly finished = new Set<string>();
  /** The source of the latest text, such as a step. A tool call clears it. */
  private lastSpeaker: string | undefined;
  private allText = "";

  constructor(runId: string, childAgent?: string) {
    this.runId = runId;
    this.prefix = childAgent ? `${childAgent}: ` : "";
  }

  callOf(ref: CallRef): Pick<ToolCall, "toolCallId"> & Partial<ToolCall> {
    return this.calls.get(callKey(ref)) ?? { toolCallId: `${this.runId}/${callKey(ref)}` };
  }

  /** An editor concatenates chunks, so a blank line is added when the source of the text changes. */
  private say(speaker: string, text: string, kind: Delta["kind"] = "text"): SessionUpdate[] {
    if (kind === "thinking" || text === "") return textUpdates(text, kind);
    const gap = this.lastSpeaker !== undefined && this.lastSpeaker !== speaker ? "\n\n" : "";
    this.lastSpeaker = speaker;
    this.allText += text;
    return textUpdates(gap + text);
  }

  delta({ step, kind, text }: Delta): SessionUpdate[] {
    const before = this.streamed.get(`${step}/${kind}`);
    if (before === null) return [];
    this.streamed.set(`${step}/${kind}`, (before ?? "") + text);
    return this.say(step, text, kind);
  }

  private recorded({ step, type, text }: RunEvent<"text" | "thinking">): SessionUpdate[] {
    const key = `${step}/${type}`;
    const shown = this.streamed.get(key) ?? "";
    // A step may have several texts, and the stream may already have reached the next one.
    const isAhead = shown.length > text.length && shown.startsWith(text);
    this.streamed.set(key, isAhead ? shown.slice(text.length) : null);
    if (shown.includes(text.trim())) return [];
    return text.startsWith(shown) ? this.say(step, text.slice(shown.length), type) : this.say(key, text, type);
  }

  private outcome(ref: CallRef, failed: boolean, text: string): SessionUpdate[] {
    const { toolCallId } = this.callOf(ref);
    this.finished.add(toolCallId);
    return [
      {
        sessionUpdate: "tool_call_update",
        toolCallId,
        status: failed ? "failed" : "completed",
        content: [toolText(text)],
      },
    ];
  }

  event(event: RunEvent): SessionUpdate[] {
    switch (event.type) {
      case "text":
      case "thinking":
        return event.within ? [] : this.recorded(event);
      case "tool_call": {
        const { toolCallId } = this.callOf(event);
        const call = {
          toolCallId,
          title: this.prefix + callLine(event),
          kind: KINDS.get(event.tool) ?? "other",
          rawInput: event.input,
        };
        this.calls.set(callKey(event), call);
        this.lastSpeaker = undefined;
        return [
          { sessionUpdate: "tool_call", ...call, status: event.decision === "allow" ? "in_progress" : "pending" },
        ];
      }
      case "call_released":
        return [
          { sessionUpdate: "tool_call_update", toolCallId: this.callOf(event).toolCallId, status: "in_progress" },
        ];
      case "tool_result": {
        const diff = event.details?.diff;
        return this.outcome(
          event,
          event.isError,
          diff ? fenced(diff, "diff") : fenced(stripVTControlCharacters(event.output)),
        );
      }
      case "tool_refused":
        // A refusal by the sandbox accompanies a tool result, which has more detail.
        return this.finished.has(this.callOf(event).toolCallId) ? [] : this.outcome(event, true, event.reason);
      case "checklist": {
        const entries = event.items.map(({ text, status }) => ({
          content: text,
          status: PLAN_STATUS[status],
          priority: "medium" as const,
        }));
        return [{ sessionUpdate: "plan", entries }];
      }
      case "mode_changed":
        return [{ sessionUpdate: "current_mode_update", currentModeId: event.mode }];
      case "pull_request":
        return this.say("pull request", `Pull request: ${event.url}`);
      case "note":
      case "retry":
        return this.say(String(event.seq), `(${eventLine(event)})`);
      case "ended": {
        // A workflow's reply has not been streamed. A model's has, but it may join the text of several steps.
        const reply = event.reply ?? "";
        const isShown = reply.split("\n\n").every((paragraph) => this.allText.includes(paragraph.trim()));
        return isShown ? [] : this.say("reply", reply);
      }
      default:
        return [];
    }
  }
}
