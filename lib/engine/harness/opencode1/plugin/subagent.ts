import { collectSubagentAnswer, type SubagentStep } from "../../subagent-answer.ts";
import type { Message } from "../events.ts";
import type { PluginInput, TaskResult } from "./context.ts";

function toStep({ info, parts }: Message): SubagentStep {
  if (info.error) throw new Error(`The subagent failed: ${info.error.data?.message ?? info.error.name}`);
  return {
    id: info.id,
    text: parts.flatMap((part) => (part.type === "text" ? part.text : [])).join(""),
    hasCalls: parts.some(({ type }) => type === "tool"),
    isCut: info.finish === "length",
  };
}

/** Puts the subagent's whole answer in the result of OpenCode's own `task` tool. */
export async function completeTask({ session }: PluginInput["client"], result: TaskResult): Promise<void> {
  const path = { id: result.metadata.sessionId };
  let lastPrompt: Message["info"] | undefined;
  const answer = await collectSubagentAnswer({
    async newSteps() {
      const { data: messages = [] } = await session.messages({ path });
      const index = messages.findLastIndex(({ info }) => info.role === "user");
      lastPrompt = messages[index]?.info;
      return messages.slice(index + 1).map(toStep);
    },
    send(text) {
      const { agent, model } = lastPrompt ?? {};
      return session.prompt({ path, body: { agent, model, variant: model?.variant, parts: [{ type: "text", text }] } });
    },
  });
  result.output = result.output.replace(
    /<task_result>.*<\/task_result>/s,
    () => `<task_result>\n${answer}\n</task_result>`,
  );
}
