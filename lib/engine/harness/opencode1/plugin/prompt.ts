import { asFields } from "#core/fields.ts";
import { MAX_LINES } from "#engine/tools/limits.ts";
import { correctSchema, correctText, describeTimeout } from "../../corrections.ts";
import type { Message } from "../events.ts";
import { BUILT_IN_TOOLS, type DirectorySetup, TASK } from "../protocol.ts";
import type { Definition } from "./context.ts";

/** OpenCode's own schema gives another limit, and a plugin cannot read it as JSON to correct it. */
const READ_SCHEMA = {
  type: "object",
  properties: {
    filePath: { type: "string", description: "The absolute path to the file or directory to read" },
    offset: { type: "integer", description: "The line number to start reading from (1-indexed)" },
    limit: { type: "integer", description: `The maximum number of lines to read (defaults to ${MAX_LINES})` },
  },
  required: ["filePath"],
};

/** The placeholder description of a relayed tool that replaces a built-in tool. */
export const PLACEHOLDER_DESCRIPTION = "relayed";

/**
 * Returns the hook that adjusts tool definitions. OpenCode defines its own tools first, so a relayed tool can copy the
 * description and schema of the tool that it replaces.
 */
export function createDefinitionHook({
  tools,
  maxCommandMinutes,
}: DirectorySetup): (name: string, definition: Definition) => void {
  const builtIn = new Map<string, Definition>();
  return (name, definition) => {
    const runTool = tools.find((tool) => tool.name === name);
    if (runTool) definition.jsonSchema = runTool.parameters;
    else if (definition.description === PLACEHOLDER_DESCRIPTION) Object.assign(definition, builtIn.get(name));
    else if (BUILT_IN_TOOLS.includes(name) || name === TASK) {
      const jsonSchema = name === "read" ? READ_SCHEMA : definition.jsonSchema;
      definition.description = correctText(definition.description);
      definition.jsonSchema = jsonSchema && correctSchema(jsonSchema, maxCommandMinutes);
      if (name === TASK) delete asFields(definition.jsonSchema?.properties).command;
      // The shell's schema is not given as JSON, so its time limit is corrected in its description.
      definition.description = definition.description.replace(
        /You can specify an optional timeout in milliseconds\..*/,
        describeTimeout("milliseconds", maxCommandMinutes),
      );
      builtIn.set(name, { ...definition });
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
