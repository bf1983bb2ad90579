import type { ToolEditor } from "#engine/harness/opencode/plugin/context.ts";
import { openLink, type Session } from "./link.ts";

/** The part of OpenCode 2's plugin API that this uses. */
interface Context {
  location?: { directory: string };
  tool: {
    transform(change: (tools: ToolEditor) => void): Promise<unknown>;
    hook(name: "execute.after", hook: (event: { sessionID: string }) => Promise<void>): Promise<unknown>;
  };
  session: {
    get(input: { sessionID: string }): Promise<Session>;
    synthetic(input: { sessionID: string; text: string; resume: boolean }): Promise<unknown>;
    hook(
      name: "prompt",
      hook: (event: { sessionID: string; prompt: { text: string } }) => Promise<void>,
    ): Promise<unknown>;
  };
}

export async function setup({ location, tool, session }: Context): Promise<void> {
  // OpenCode 1 also calls `setup`, but without these fields.
  const link = location && (await openLink(location.directory, (sessionID) => session.get({ sessionID })));
  if (!link) return;

  await tool.transform((tools) => {
    for (const { name, description, parameters } of link.tools) {
      const execute = async (input: unknown): Promise<{ content: string }> => ({
        content: await link.call(name, input),
      });
      tools.add({ name, description, input: parameters, options: { codemode: false }, execute });
    }
  });
  async function say(sessionID: string, text: string): Promise<void> {
    if (text) await session.synthetic({ sessionID, text, resume: false });
  }
  await session.hook("prompt", async ({ sessionID, prompt }) =>
    say(sessionID, await link.beforePrompt(sessionID, prompt.text)),
  );
  await tool.hook("execute.after", async ({ sessionID }) => say(sessionID, await link.afterTool(sessionID)));
}
