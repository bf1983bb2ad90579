import type { AgentSession } from "@earendil-works/pi-coding-agent";

/** Leaves out the part of pi's system prompt that points to its own docs, which are not in the sandbox. */
export function hideDocsSection({ agent }: AgentSession): void {
  const transform = agent.transformContext;
  agent.transformContext = async (messages, signal) =>
    ((await transform?.(messages, signal)) ?? messages).map((message) => {
      if (message.role !== "system" || !message.sections) return message;
      const { docs: _, ...sections } = message.sections;
      return { ...message, sections };
    });
}
