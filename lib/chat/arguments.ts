import { z } from "zod";
import type { Command } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import { didYouMean } from "#core/suggest.ts";
import type { Word } from "./words.ts";

export type FieldSchema = z.core.JSONSchema.JSONSchema;

const FLAG = /^--([\w.-]+)(?:=(.*))?$/s;

export function schemaOf(definition: Command): FieldSchema {
  return z.toJSONSchema(definition.input, { io: "input", unrepresentable: "any" });
}

export const toFlag = (field: string): string => `--${field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** The input path and schema that a flag such as `harness.coding` or `max-rows` names. */
function findField(schema: FieldSchema, flag: string): { path: string[]; field: FieldSchema } | undefined {
  const path: string[] = [];
  let field = schema;
  for (const part of flag.split(".")) {
    const key = Object.keys(field.properties ?? {}).find((name) => name === part || toFlag(name) === `--${part}`);
    const next = key ? field.properties?.[key] : field.additionalProperties;
    if (typeof next !== "object" || part === "__proto__") return undefined;
    path.push(key ?? part);
    field = next;
  }
  return { path, field };
}

/** Every flag that a command takes. A map's key shows as `<name>`. */
export function flagsOf(schema: FieldSchema, prefix = "--"): { flag: string; field: FieldSchema }[] {
  const { properties = {}, additionalProperties: each } = schema;
  const fields = [
    ...Object.entries(properties),
    ...(typeof each === "object" ? [["<name>", { ...each, description: schema.description }] as const] : []),
  ];
  return fields.flatMap(([name, field]) => {
    if (typeof field !== "object") return [];
    return field.type === "object" ? flagsOf(field, `${prefix}${name}.`) : [{ flag: prefix + name, field }];
  });
}

/** What is not of the field's type stays text, for the schema to name the fault. */
function convert(text: string, field: FieldSchema): unknown {
  if (field.type === "boolean") return z.stringbool().safeParse(text).data ?? text;
  // As a whole number, 20.000 is not taken for 20: its writer may mean twenty thousand.
  const pattern = field.type === "integer" ? /^-?\d+$/ : field.type === "number" ? /^-?\d*\.?\d+$/ : undefined;
  return pattern?.test(text.trim()) ? Number(text) : text;
}

function assign(input: Record<string, unknown>, [key = "", ...rest]: string[], text: string, field: FieldSchema): void {
  if (rest.length > 0) {
    if (!Object.hasOwn(input, key) || typeof input[key] !== "object") input[key] = {};
    assign(input[key] as Record<string, unknown>, rest, text, field);
  } else if (field.type === "array") {
    const item = (field.items ?? {}) as FieldSchema;
    const parts = item.enum ? text.split(/[\s,]+/).filter(Boolean) : [text];
    input[key] = [...((input[key] as unknown[]) ?? []), ...parts.map((part) => convert(part, item))];
  } else input[key] = convert(text, field);
}

/** Several words are prose, which keeps its quotes and line breaks. */
function joinWords([first, ...more]: readonly [Word, ...Word[]]): string {
  return more.length === 0 ? first.value : first.typed.trimStart() + more.map(({ typed }) => typed).join("");
}

/** Turns the words after a command's name into its input. Chat and the CLI share this. */
export function parseArguments(definition: Command, words: readonly (string | Word)[]): Record<string, unknown> {
  const schema = schemaOf(definition);
  const input: Record<string, unknown> = {};
  const plain: Word[] = [];
  const queue = words.map((word) => (typeof word === "string" ? { value: word, typed: ` ${word}` } : word));
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    const [, flag, attached] = FLAG.exec(word.value) ?? [];
    if (!flag) {
      plain.push(...(word.value === "--" ? queue.splice(0) : [word]));
      continue;
    }
    const negated = flag.startsWith("no-") ? findField(schema, flag.slice(3)) : undefined;
    const found = negated?.field.type === "boolean" ? negated : findField(schema, flag);
    if (!found)
      throw new Fault(
        "invalid",
        `Unknown option --${flag}${didYouMean(
          `--${flag}`,
          flagsOf(schema).map((one) => one.flag),
        )}`,
      );
    if (found.field.type === "object")
      throw new Fault("invalid", `--${flag} needs more, as in ${flagsOf(found.field, `--${flag}.`)[0]?.flag}`);

    // `off` is the switch's value only where it could not be the start of the text that follows.
    const truth =
      (definition.positional ?? []).length > plain.length ? /^(true|false)$/i : /^(true|false|on|off|yes|no)$/i;
    const next = queue[0]?.value;
    const isSwitch = found.field.type === "boolean" && !truth.test(next ?? "");
    if (attached === undefined && !isSwitch && (next === undefined || FLAG.test(next)))
      throw new Fault("invalid", `--${flag} needs a value.`);
    const value = attached ?? (isSwitch ? String(found !== negated) : (queue.shift() as Word).value);
    assign(input, found.path, value, found.field);
  }

  const names = (definition.positional ?? []).filter((name) => !(name in input));
  for (const [index, name] of names.entries()) {
    const field = schema.properties?.[name] as FieldSchema;
    const takesRest = index === names.length - 1 && !field.enum;
    const [first, ...more] = plain.splice(0, takesRest ? plain.length : 1);
    if (!first) break;
    if (field.type !== "array") assign(input, [name], joinWords([first, ...more]), field);
    else for (const { value } of [first, ...more]) assign(input, [name], value, field);
  }
  if (plain[0]) throw new Fault("invalid", `Unexpected word "${plain[0].value}". Options start with --.`);
  return input;
}
