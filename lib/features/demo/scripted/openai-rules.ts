// What OpenAI's two API formats refuse, and what Mistral refuses besides.
import { asFields } from "#core/fields.ts";
import { COMBINED_SCHEMAS, type Message } from "./types.ts";

export function checkFunctions(functions: readonly { name: string; parameters?: unknown }[]): void {
  for (const { name, parameters } of functions) {
    if ([...COMBINED_SCHEMAS, "enum", "not"].some((keyword) => keyword in asFields(parameters)))
      throw new Error(
        `Invalid schema for function '${name}': schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.`,
      );
  }
}

const callIdsOf = (messages: readonly Message[]): string[] =>
  messages.flatMap((message) => (message.role === "assistant" ? message.calls.map(({ id }) => id) : []));

export function checkCallIds(messages: readonly Message[], maxLength: number): void {
  const ids = callIdsOf(messages);
  if (ids.some((id) => !id)) throw new Error("Invalid call id: empty string.");
  if (ids.some((id) => id.length > maxLength))
    throw new Error(`Invalid call id: string too long. Expected a string with maximum length ${maxLength}.`);
  if (new Set(ids).size < ids.length) throw new Error("Duplicate value for 'tool_call_id'.");
}

export function checkMistralHistory(messages: readonly Message[]): void {
  const id = callIdsOf(messages).find((each) => !/^[a-zA-Z0-9]{9}$/.test(each));
  if (id) throw new Error(`Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`);
  if (messages.some(({ role }, index) => role === "user" && messages[index - 1]?.role === "tool"))
    throw new Error("Unexpected role 'user' after role 'tool'");
}
