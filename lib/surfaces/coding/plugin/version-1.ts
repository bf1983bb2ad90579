import { openLink, type Session } from "./link.ts";

// The part of OpenCode 1's plugin API that this uses.
interface Input {
  directory: string;
  client: { session: { get(request: { path: { id: string } }): Promise<{ data?: Session }> } };
}

interface Part {
  id: string;
  type: string;
  text?: string;
  synthetic?: boolean;
  sessionID: string;
  messageID: string;
}

interface Hooks {
  tool?: Record<string, { description: string; args: object; execute(input: unknown): Promise<string> }>;
  "tool.definition"?(input: { toolID: string }, output: { jsonSchema?: object }): Promise<void>;
  "chat.message"?(input: { sessionID: string }, output: { parts: Part[] }): Promise<void>;
  "tool.execute.after"?(input: { sessionID: string }, output?: { output?: unknown }): Promise<void>;
}

/** OpenCode sorts a message's parts by id, and each id ends in this many random characters. */
const RANDOM_TAIL = 14;

export async function server({ directory, client }: Input): Promise<Hooks> {
  const link = await openLink(directory, async (id) => (await client.session.get({ path: { id } })).data);
  if (!link) return {};
  return {
    tool: Object.fromEntries(
      link.tools.map(({ name, description, parameters }) => [
        name,
        { description, args: parameters.properties ?? {}, execute: (input: unknown) => link.call(name, input) },
      ]),
    ),
    // From `args` alone, OpenCode would make every field required.
    async "tool.definition"({ toolID }, output) {
      const tool = link.tools.find(({ name }) => name === toolID);
      if (tool) output.jsonSchema = tool.parameters;
    },
    async "chat.message"({ sessionID }, { parts }) {
      const [first] = parts;
      if (!first) return;
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      const text = await link.beforePrompt(sessionID, typed.join("\n"));
      const id = first.id.slice(0, -RANDOM_TAIL) + "0".repeat(RANDOM_TAIL);
      if (text) parts.unshift({ id, sessionID, messageID: first.messageID, type: "text", text, synthetic: true });
    },
    async "tool.execute.after"({ sessionID }, result) {
      if (typeof result?.output !== "string") return;
      const text = await link.afterTool(sessionID);
      if (text) result.output += `\n\n${text}`;
    },
  };
}
