import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { WORKSPACE } from "#core/constants.ts";
import { shellQuote } from "#core/shell-quote.ts";
import { imageName, variablesFit, variableValue } from "#platform/config/blocks/environment.ts";
import { variableName } from "#platform/config/blocks/fields.ts";
import type { SetupStep } from "./guess.ts";
import { keysAt, type RepoFiles, valueAt } from "./repo-files.ts";

const FILES = [".devcontainer/devcontainer.json", ".devcontainer.json"];
/** In the order in which a dev container runs them. */
const CREATE_COMMANDS = ["onCreateCommand", "updateContentCommand", "postCreateCommand"];
/** The keys that are used, and those that have no effect on a container. */
const KNOWN_KEYS = ["$schema", "name", "image", "containerEnv", ...CREATE_COMMANDS];
const MAX_ENTRIES = 100;

export interface Devcontainer {
  image?: string;
  env: Record<string, string>;
  steps: SetupStep[];
  /** A sentence that names the keys that were not used. */
  ignored?: string;
}

function parseJsonc(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value;
  throw new Error(`${printParseErrorCode(first.error)} on line ${text.slice(0, first.offset).split("\n").length}`);
}

const expand = (text: string): string => text.replace(/\$\{(container|local)WorkspaceFolder\}/g, WORKSPACE);

/** A command is a shell line or a list of arguments. */
function commandsIn(value: unknown): string[] {
  if (typeof value === "string") return value.trim() ? [expand(value)] : [];
  const isList = Array.isArray(value) && value.length > 0 && value.every((word) => typeof word !== "object");
  return isList ? [value.map((word) => shellQuote(expand(String(word)))).join(" ")] : [];
}

/** Each key holds one command, or an object of named commands. */
function namedCommandsIn(value: unknown): string[] {
  if (typeof value === "string" || Array.isArray(value)) return commandsIn(value);
  return keysAt(value).flatMap((name) => commandsIn(valueAt(value, name)));
}

export function readDevcontainer(files: RepoFiles): Devcontainer {
  const file = FILES.find((name) => files.has(".", name));
  const content = file && files.parse(".", file, parseJsonc);
  const ignored = keysAt(content).filter((key) => !KNOWN_KEYS.includes(key));

  const image = imageName.safeParse(valueAt(content, "image")).data;
  if (!image && valueAt(content, "image")) ignored.push("image");
  const env: Record<string, string> = {};
  for (const name of keysAt(content, "containerEnv").slice(0, MAX_ENTRIES)) {
    const value = variableValue.transform(expand).safeParse(valueAt(content, "containerEnv", name)).data;
    // Other placeholders, such as ${localEnv:TOKEN}, refer to the machine of whoever opens the container.
    if (value === undefined || value.includes("${") || name === "PATH" || !variableName.safeParse(name).success)
      ignored.push(`containerEnv.${name}`);
    else if (variablesFit({ ...env, [name]: value })) env[name] = value;
    else ignored.push(`containerEnv.${name}`);
  }
  const commands = CREATE_COMMANDS.flatMap((key) => namedCommandsIn(valueAt(content, key))).slice(0, MAX_ENTRIES);
  return {
    image,
    env,
    steps: commands.map((command) => ({ command })),
    ignored: ignored.length > 0 ? `Ignored in ${file}: ${ignored.join(", ").slice(0, 500)}.` : undefined,
  };
}
