import { asFields } from "#core/fields.ts";
import type { ToolResult } from "#core/tool.ts";
import type { ToolCall } from "#engine/gate/policy.ts";
import type { ModelCard } from "#engine/models/model.ts";
import type { Entry } from "#platform/record/append.ts";
import type { FinishedCall, Turn } from "../contract.ts";
import { modelRef } from "./model.ts";
import { parsePatch } from "./patch.ts";

export function toCall({ tool, input }: ToolCall): ToolCall {
  const fields = asFields(input);
  const { path, pattern, limit } = fields;
  switch (tool) {
    case "shell":
      return { tool: "bash", input: { command: fields.command, workdir: fields.workdir, timeoutMs: fields.timeout } };
    case "edit":
      return {
        tool,
        input: { path, edits: [{ oldText: fields.oldString, newText: fields.newString, all: fields.replaceAll }] },
      };
    case "patch":
      return { tool: "edit", input: { changes: parsePatch(String(fields.patchText)) } };
    case "glob":
      return { tool: "find", input: { pattern, path, limit } };
    case "grep":
      return {
        tool,
        input: {
          pattern,
          path,
          limit,
          glob: fields.include,
          literal: fields.literal,
          ignoreCase: fields.caseSensitive === false || undefined,
        },
      };
    default:
      return { tool, input };
  }
}

/** The reverse of `toCall`, for a history made on another harness. Calls with no OpenCode equivalent are unchanged. */
export function fromCall({ tool, input }: ToolCall): { name: string; input: object } {
  const fields = asFields(input);
  const { path, pattern, edits } = fields;
  if (tool === "bash")
    return { name: "shell", input: { command: fields.command, workdir: fields.workdir, timeout: fields.timeoutMs } };
  if (tool === "find") return { name: "glob", input: fields };
  if (tool === "grep") return { name: tool, input: { pattern, path, include: fields.glob } };
  if (tool === "edit" && Array.isArray(edits) && edits.length === 1)
    return { name: tool, input: { path, oldString: edits[0].oldText, newString: edits[0].newText } };
  return { name: tool, input: fields };
}

/** OpenCode's `edit` makes one replacement. A model would copy a call with several, so each becomes a call of its own. */
export function splitEdits(call: FinishedCall): FinishedCall[] {
  const { path, edits } = asFields(call.input);
  if (call.tool !== "edit" || !Array.isArray(edits) || edits.length < 2) return [call];
  return edits.map((edit, index) => ({
    ...call,
    callId: index === 0 ? call.callId : `${call.callId}_${index}`,
    input: { path, edits: [edit] },
  }));
}

/** Numbers the lines of a `read` result, as the description of OpenCode's tool promises. */
export function formatResult(result: ToolResult): ToolResult {
  const { startLine, lines = 0 } = result.details ?? {};
  if (startLine === undefined) return result;
  const numbered = result.output
    .split("\n")
    .map((line, index) => (index < lines ? `${startLine + index}: ${line}` : line));
  return { ...result, output: numbered.join("\n") };
}

function toolPart(call: FinishedCall, created: number): object {
  const { name, input } = fromCall(call);
  const state = call.isError
    ? { status: "error", input, error: { type: "tool.execution", message: call.output } }
    : { status: "completed", input, content: [{ type: "text", text: call.output }] };
  return { type: "tool", id: call.callId, name, time: { created }, state };
}

function messageOf(turn: Turn, model: ModelCard, created: number): object {
  if (turn.role === "user") {
    const files = turn.images.map(({ mime, data }) => ({ mime, data, source: { type: "inline" } }));
    return { type: "user", time: { created }, text: turn.text, files: files.length > 0 ? files : undefined };
  }
  const content = [
    ...(turn.text ? [{ type: "text", text: turn.text }] : []),
    ...turn.calls.flatMap(splitEdits).map((call) => toolPart(call, created)),
  ];
  return { type: "assistant", agent: "build", model: modelRef(model), time: { created, completed: created }, content };
}

export function toEntries(turns: readonly Turn[], model: ModelCard): Entry[] {
  return turns.map((turn) => ({ key: turn.id, value: JSON.stringify(messageOf(turn, model, Date.now())) }));
}

export function isAnswer({ value }: Entry): boolean {
  const { finish, content = [] } = JSON.parse(value);
  return finish === "stop" && content.every(({ type }: { type: string }) => type !== "tool");
}
