import type { Command } from "#core/command.ts";
import type { Grant } from "#core/constants.ts";
import { type FieldSchema, flagsOf, inputJsonSchema } from "./arguments.ts";
import { typedName } from "./lookup.ts";

/** One command, as `help`, the reference page and docs/reference/commands.md all show it. */
export interface Reference {
  name: string;
  usage: string;
  summary: string;
  grant: Grant | undefined;
  tool: string;
  options: { label: string; about: string }[];
}

/** Many MCP clients refuse a dot in a tool's name. */
export const toolName = ({ name }: Pick<Command, "name">): string => name.replaceAll(".", "_");

function aboutField(field: FieldSchema, isRequired: boolean): string {
  const choices = field.enum ?? (field.items as FieldSchema | undefined)?.enum;
  const hasDefault = field.default !== undefined && field.default !== false && typeof field.default !== "object";
  return [
    field.description?.replace(/\.$/, ""),
    choices && `${field.enum ? "One" : "Any"} of ${choices.join(", ")}`,
    hasDefault && `Default: ${field.default}`,
    isRequired && "Required",
  ]
    .filter(Boolean)
    .join(". ");
}

export function referenceOf(definition: Command): Reference {
  const { name, summary, grant, positional = [] } = definition;
  const schema = inputJsonSchema(definition);
  const isRequired = (field: string): boolean => schema.required?.includes(field) ?? false;
  const slot = (field: string): string => (isRequired(field) ? `<${field}>` : `[<${field}>]`);
  const options = flagsOf(schema).map(({ flag, field }) => {
    const key = flag.slice(2);
    return positional.includes(key)
      ? { label: `<${key}>`, about: aboutField(field, false) }
      : { label: field.type === "boolean" ? flag : `${flag} <value>`, about: aboutField(field, isRequired(key)) };
  });
  return {
    name,
    summary,
    grant,
    tool: toolName(definition),
    usage: [typedName(definition), ...positional.map(slot)].join(" "),
    options: options.filter(({ label, about }) => about || label.startsWith("--")),
  };
}

/** Groups commands by their first word, with the groups in alphabetical order. */
export function referenceGroups(commands: readonly Command[]): { group: string; commands: Reference[] }[] {
  return [...Map.groupBy(commands.map(referenceOf), ({ name }) => name.replace(/\..*/, ""))]
    .map(([group, members]) => ({ group, commands: members }))
    .sort((a, b) => a.group.localeCompare(b.group, "en"));
}
