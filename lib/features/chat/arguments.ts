import { z } from "zod";
import type { Command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { didYouMean } from "#core/suggest.ts";
import { COMMON_FIELDS } from "./common-fields.ts";
import { checkWordLimit, type Word } from "./split-words.ts";

export type FieldSchema = z.core.JSONSchema.JSONSchema;

const FLAG = /^--([a-z][\w.-]*)(?:=(.*))?$/is;

const flagIn = (word: Word | undefined): (string | undefined)[] =>
  (!word?.quoted && FLAG.exec(word?.value ?? "")?.slice(1)) || [];

export const isFlag = (word: Word): boolean => flagIn(word)[0] !== undefined;

export const asksForHelp = (words: readonly Word[]): boolean => words.some((word) => flagIn(word)[0] === "help");

export function inputJsonSchema(definition: Command): FieldSchema {
  const schema = z.toJSONSchema(definition.input, { io: "input", unrepresentable: "any" });
  for (const [name, field] of Object.entries(schema.properties ?? {}))
    if (typeof field === "object" && Object.hasOwn(COMMON_FIELDS, name)) field.description ??= COMMON_FIELDS[name];
  return schema;
}

export const toFlag = (field: string): string => `--${field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** Finds the input path and schema for a flag such as `harness.coding` or `max-rows`. */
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

/**
 * Converts text to the field's type. Text that does not convert is returned unchanged, so that validation reports the
 * error.
 */
function convert(text: string, field: FieldSchema): unknown {
  if (field.type === "boolean") return z.stringbool().safeParse(text).data ?? text;
  // An integer field does not read 20.000 as 20, because the user may mean twenty thousand.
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
    checkWordLimit(parts.length);
    input[key] = ((input[key] as unknown[]) ?? []).concat(parts.map((part) => convert(part, item)));
  } else input[key] = convert(text, field);
}

/** Returns a single word's value. Several words are treated as prose, and keep their quotes and line breaks. */
function joinWords([first, ...more]: readonly [Word, ...Word[]]): string {
  return more.length === 0 ? first.value : first.typed.trimStart() + more.map(({ typed }) => typed).join("");
}

function optionNamed(schema: FieldSchema, flag: string): { path: string[]; field: FieldSchema; negated: boolean } {
  const opposite = flag.startsWith("no-") ? findField(schema, flag.slice(3)) : undefined;
  if (opposite?.field.type === "boolean") return { ...opposite, negated: true };
  const found = findField(schema, flag);
  if (!found) {
    const known = flagsOf(schema).map((option) => option.flag);
    const hint = didYouMean(`--${flag}`, known) || ". If it is part of a text, put the text in quotes.";
    throw new AppError("invalid", `Unknown option --${flag}${hint}`);
  }
  if (found.field.type === "object")
    throw new AppError("invalid", `--${flag} needs more, as in ${flagsOf(found.field, `--${flag}.`)[0]?.flag}`);
  return { ...found, negated: false };
}

/** Turns the words after a command's name into its input. Chat and the CLI share this. */
export function parseArguments(definition: Command, words: readonly (string | Word)[]): Record<string, unknown> {
  const schema = inputJsonSchema(definition);
  const input: Record<string, unknown> = {};
  const plain: Word[] = [];
  const slots = (): string[] => (definition.positional ?? []).filter((name) => !(name in input));
  const isFromShell = typeof words[0] === "string";
  const queue = words.map((word) => (typeof word === "string" ? { value: word, typed: ` ${word}` } : word));
  for (let word: Word | undefined = queue.shift(); word !== undefined; word = queue.shift()) {
    const [flag, attached] = flagIn(word);
    const hasTextBegun = plain.length >= slots().length;
    if (!flag) {
      // In chat, `npm test -- src` is prose.
      const endsOptions = word.value === "--" && !word.quoted && (isFromShell || !hasTextBegun);
      plain.push(...(endsOptions ? queue.splice(0) : [word]));
      continue;
    }
    const { path, field, negated } = optionNamed(schema, flag);
    if (negated && attached !== undefined) throw new AppError("invalid", `--${flag} takes no value.`);

    // `on`, `off`, `yes` and `no` count as a switch's value only where they cannot be the start of the text.
    const truth = hasTextBegun ? /^(true|false|on|off|yes|no)$/i : /^(true|false)$/i;
    const [next] = queue;
    const isSwitch = negated || (field.type === "boolean" && !truth.test(next?.value ?? ""));
    if (attached === undefined && !isSwitch && (!next || flagIn(next)[0]))
      throw new AppError("invalid", `--${flag} needs a value.`);
    assign(input, path, attached ?? (isSwitch ? String(!negated) : (queue.shift() as Word).value), field);
  }

  const names = slots();
  for (const [index, name] of names.entries()) {
    const field = schema.properties?.[name] as FieldSchema;
    const takesRest = index === names.length - 1 && !field.enum;
    const [first, ...more] = plain.splice(0, takesRest ? plain.length : 1);
    if (!first) break;
    if (field.type !== "array") assign(input, [name], joinWords([first, ...more]), field);
    else for (const { value } of [first, ...more]) assign(input, [name], value, field);
  }
  if (plain[0]) throw new AppError("invalid", `Unexpected word "${plain[0].value}". Options start with --.`);
  return input;
}
