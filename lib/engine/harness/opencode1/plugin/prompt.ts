import { WORKSPACE } from "#core/constants.ts";
import type { Message } from "../events.ts";
import { type Setup, STOCK_TOOLS, TASK } from "../protocol.ts";
import type { Definition } from "./context.ts";

/** OpenCode describes its own directory. */
export function corrected(system: string, { directory, workspace }: Setup): string {
  return system
    .replaceAll(directory, WORKSPACE)
    .replace(/^( *Workspace root folder:).*/m, `$1 ${WORKSPACE}`)
    .replace("Is directory a git repo: no", `Is directory a git repo: ${workspace ? "yes" : "no"}`);
}

/** The description of a relay that takes the place of a stock tool. */
export const STAND_IN = "relayed";

/** OpenCode defines its own tools and then ours, so a relay can take the words and the schema of the one it replaces. */
export function definer({ tools }: Setup): (name: string, definition: Definition) => void {
  const stock = new Map<string, Definition>();
  return (name, definition) => {
    const own = tools.find((tool) => tool.name === name);
    if (own) definition.jsonSchema = own.parameters;
    else if (definition.description === STAND_IN) Object.assign(definition, stock.get(name));
    else if (STOCK_TOOLS.includes(name)) {
      const description = definition.description
        .replace(/Shell: sh\b/, "Shell: bash")
        .replace(" in a persistent shell session", "")
        .replace(/^Use `\S+` for temporary work .*\n\n/m, "")
        .replace(/^ *- If the output exceeds .*\n/m, "");
      stock.set(name, { ...definition, description });
    } else if (name === TASK && definition.jsonSchema) {
      const { task_id: _id, command: _command, ...properties } = Object(definition.jsonSchema.properties);
      definition.jsonSchema = { ...definition.jsonSchema, properties };
      definition.description = definition.description.replace(/ ?[^.\n]*task_id[^.\n]*\./g, "");
    }
  };
}

/**
 * OpenCode would read each `@path` in a subagent's prompt from the host's own files, past the gate. So the prompt
 * travels with a private character in place of each `@`, and the models are shown what was written.
 */
const MASK = "\uE040";
export const masked = (prompt: string): string => prompt.replaceAll("@", MASK);
export const unmasked = (prompt: string): string => prompt.replaceAll(MASK, "@");

/** A message that arrives just as a step starts is stored before that step, which never saw it. This puts it after. */
export function orderAsSeen(messages: Message[]): void {
  for (const [index, { info }] of messages.entries()) {
    if (info.role !== "assistant") continue;
    let place = index;
    while (messages[place - 1]?.info.role === "user" && messages[place - 1]?.info.id !== info.parentID) place--;
    if (place < index) messages.splice(place, 0, ...messages.splice(index, 1));
  }
}
