import { collectSubagentAnswer, type SubagentStep } from "../../subagent-answer.ts";
import type { PluginContext, SessionMessage, ToolDefinition } from "./context.ts";

function toStep({ id, content = [], finish, error }: SessionMessage): SubagentStep {
  return {
    id,
    text: content.flatMap(({ type, text }) => (type === "text" ? text : [])).join(""),
    hasCalls: content.some(({ type }) => type === "tool"),
    isCut: finish === "length" || error !== undefined,
  };
}

/** Wraps OpenCode's subagent tool so that it returns the subagent's whole answer. */
export function withWholeAnswer(
  { session }: PluginContext<unknown>,
  execute: ToolDefinition["execute"],
): ToolDefinition["execute"] {
  return async (input, call) => {
    const result = await execute(input, call);
    const sessionID = result.metadata?.sessionID ?? "";
    const answer = await collectSubagentAnswer({
      async newSteps() {
        const messages = await session.context({ sessionID });
        const since = messages.slice(messages.findLastIndex(({ type }) => type === "user") + 1);
        return since.filter(({ type }) => type === "assistant").map(toStep);
      },
      send: (prompt) => execute({ ...(input as object), sessionID, prompt }, call),
    });
    return { ...result, content: `<subagent sessionID="${sessionID}" state="completed">\n${answer}\n</subagent>` };
  };
}
