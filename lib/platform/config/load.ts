import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ZodError } from "zod";
import { AppError, messageOf } from "#core/errors.ts";
import { hasFields } from "#core/fields.ts";
import { describeProblem, type Problem, problemsOf, zodMessages } from "#core/input.ts";
import { type Agents, buildAgents } from "./agents.ts";
import { parseEnvFile } from "./env-file.ts";
import { configFileError, MAX_CONFIG_ERRORS } from "./errors.ts";
import { findUnknownNamesInFile } from "./references.ts";
import { type ConfigFile, configSchema } from "./schema.ts";
import { omitPath, readYaml } from "./yaml.ts";

export interface Config extends Omit<ConfigFile, "agents"> {
  /** Relative paths in the file start here. */
  folder: string;
  agents: Agents;
  /** The environment merged over `.env.local`. Read API keys from here, never from `process.env`. */
  variables: Readonly<Record<string, string | undefined>>;
  /** Set if a command has replaced part of the config. `files` is the config without those changes. */
  overridden?: { files: Config; values: Partial<Record<string, string>> };
}

const MAX_FILE_KIB = 256;

/** These are needed before the config file is found. */
const PROCESS_VARIABLES = ["SWITCHBOARD_HOME", "SWITCHBOARD_CONFIG"];

function readText(path: string): string | undefined {
  try {
    const size = statSync(path, { throwIfNoEntry: false })?.size;
    if (size === undefined) return undefined;
    if (size > MAX_FILE_KIB * 1024) throw new Error(`it is larger than ${MAX_FILE_KIB} KiB`);
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)).replace(/\r\n?/g, "\n");
  } catch (error) {
    throw new AppError("setup", `Cannot read ${path}: ${messageOf(error)}`);
  }
}

/** Returns the config without its invalid parts, so that the valid parts can still be checked for unknown names. */
function validPart(value: unknown): ConfigFile {
  const parsed = configSchema.safeParse(value ?? {});
  return parsed.data ?? validPart(omitPath(value, problemsOf(parsed.error as ZodError)[0]?.path ?? []));
}

/** Converts quoted values such as `"20"` and `"true"` in place, where the schema expects a number or a boolean. */
function unquote(value: unknown, { issues }: ZodError): void {
  for (const { path } of issues.filter(
    (issue) => issue.code === "invalid_type" && /number|boolean/.test(issue.expected),
  )) {
    const parent = path
      .slice(0, -1)
      .reduce<unknown>((outer, key) => (hasFields(outer) ? outer[key] : undefined), value);
    if (!hasFields(parent)) continue;
    const text = parent[path.at(-1) ?? ""];
    if (typeof text === "string" && /^(true|false|(0|[1-9]\d*)(?!\.000$)(\.\d+)?)$/.test(text))
      parent[path.at(-1) ?? ""] = JSON.parse(text);
  }
}

export function parseConfig(text: string, path: string): Omit<Config, "variables"> {
  const { value, errors, lineOf } = readYaml(text, path);
  const { error } = configSchema.safeParse(value);
  if (error) unquote(value, error);
  const parsed = configSchema.safeParse(value, { error: zodMessages });
  const schemaProblems = parsed.success ? [] : problemsOf(parsed.error);
  const file = parsed.data ?? (schemaProblems.length > MAX_CONFIG_ERRORS ? undefined : validPart(value));

  const nameProblems: Problem[] = [];
  const agents = file && buildAgents(file, (problem) => nameProblems.push(problem));
  if (file) nameProblems.push(...findUnknownNamesInFile(file, value));
  const isFollowOn = (problem: Problem): boolean =>
    schemaProblems.some((earlier) => problem.path.every((part, index) => part === earlier.path[index]));
  const problems = [...schemaProblems, ...nameProblems.filter((problem) => !isFollowOn(problem))];
  for (const problem of problems.slice(0, MAX_CONFIG_ERRORS))
    errors.push({ line: lineOf(problem.path), message: describeProblem(problem) });

  if (file && agents && errors.length === 0) return { ...file, agents, folder: dirname(path) };
  throw configFileError(path, errors);
}

export const envFileBeside = (configFile: string): string => join(dirname(configFile), ".env.local");

export function readEnvFile(configFile: string): Record<string, string | undefined> {
  const path = envFileBeside(configFile);
  const variables = parseEnvFile(readText(path) ?? "", path);
  const misplaced = PROCESS_VARIABLES.filter((name) => variables[name] && !process.env[name]);
  if (misplaced.length > 0)
    throw new AppError("setup", `${path}: ${misplaced.join(", ")} would be ignored here. Move to the environment.`);
  return variables;
}

export function loadConfig(path: string): Config {
  const text = readText(path);
  if (text === undefined && process.env.SWITCHBOARD_CONFIG)
    throw new AppError("setup", `SWITCHBOARD_CONFIG names ${path}, which does not exist. An empty file is enough.`);
  // Compose and systemd pass unset variables as empty strings, which must not override `.env.local`.
  const environment = Object.entries(process.env).filter(([, value]) => value);
  return { ...parseConfig(text ?? "", path), variables: { ...readEnvFile(path), ...Object.fromEntries(environment) } };
}

/**
 * Returns the credential in a variable. Throws if it is unset or invalid in an HTTP header, so that no run starts with
 * it.
 */
export function requireSecret(config: Pick<Config, "variables">, variable: string): string {
  const value = config.variables[variable];
  if (!value) throw new AppError("setup", `${variable} is not set. Set it in the environment or .env.local.`);
  if (/[^!-~]/.test(value)) {
    throw new AppError(
      "setup",
      `${variable} holds whitespace, a line break or another stray character. Set it again in the environment or .env.local.`,
    );
  }
  return value;
}
