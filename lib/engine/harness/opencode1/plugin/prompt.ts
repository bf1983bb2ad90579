import { WORKSPACE } from "#core/constants.ts";
import { describeWorkspaceInstead, without } from "../../opencode/plugin/prompt.ts";
import type { Message } from "../events.ts";
import { BUILT_IN_TOOLS, type DirectorySetup, TASK } from "../protocol.ts";
import type { Definition } from "./context.ts";

/** Corrects OpenCode's system prompt, which describes the host's directory instead of the workspace. */
export function correctSystemPrompt(system: string, { directory, workspace }: DirectorySetup): string {
  return describeWorkspaceInstead(system, directory, workspace).replace(
    /^( *Workspace root folder:).*/m,
    `$1 ${WORKSPACE}`,
  );
}

/** The placeholder description of a relayed tool that replaces a built-in tool. */
export const PLACEHOLDER_DESCRIPTION = "relayed";

/**
 * Returns the hook that adjusts tool definitions. OpenCode defines its own tools first, so a relayed tool can copy the
 * description and schema of the tool that it replaces.
 */
export function createDefinitionHook({ tools }: DirectorySetup): (name: string, definition: Definition) => void {
  const builtIn = new Map<string, Definition>();
  return (name, definition) => {
    const runTool = tools.find((tool) => tool.name === name);
    if (runTool) definition.jsonSchema = runTool.parameters;
    else if (definition.description === PLACEHOLDER_DESCRIPTION) Object.assign(definition, builtIn.get(name));
    else if (BUILT_IN_TOOLS.includes(name)) {
      const description = definition.description
        .replace(/Shell: sh\b/, "Shell: bash")
        .replace(" in a persistent shell session", "")
        .replace(/^Use `\S+` for temporary work .*\n\n/m, "")
        .replace(/^ *- If the output exceeds .*\n/m, "");
      builtIn.set(name, { ...definition, description });
    } else if (name === TASK && definition.jsonSchema) {
      definition.jsonSchema = without(definition.jsonSchema, "task_id", "command");
      definition.description = definition.description.replace(/ ?[^.\n]*task_id[^.\n]*\./g, "");
    }
  };
}

/**
 * OpenCode would read each `@path` in a subagent's prompt from the host's files, bypassing the gate. So each `@` is
 * replaced with this private-use character, and restored before a model sees the prompt.
 */
const MASK = "\uE040";
export const escapeMentions = (prompt: string): string => prompt.replaceAll("@", MASK);
export const restoreMentions = (prompt: string): string => prompt.replaceAll(MASK, "@");

/**
 * Moves each user message after any step that did not see it. OpenCode stores a message that arrives just as a step
 * starts before that step.
 */
export function orderAsSeen(messages: Message[]): void {
  for (const [index, { info }] of messages.entries()) {
    if (info.role !== "assistant") continue;
    let position = index;
    while (messages[position - 1]?.info.role === "user" && messages[position - 1]?.info.id !== info.parentID)
      position--;
    if (position < index) messages.splice(position, 0, ...messages.splice(index, 1));
  }
}
