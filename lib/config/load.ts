import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { Fault, messageOf } from "#core/errors.ts";
import { describeProblem, type Problem, problemsOf, wording } from "#core/input.ts";
import { type Agents, buildAgents, unknownAgentsIn } from "./agents.ts";
import { type ConfigFile, configSchema } from "./schema.ts";

export interface Config extends Omit<ConfigFile, "agents"> {
  /** Relative paths in the file start here. */
  folder: string;
  agents: Agents;
  /** The environment, over `.env.local`. Keys are read from here, never from `process.env`. */
  variables: Readonly<Record<string, string | undefined>>;
}

declare module "#core/services.ts" {
  interface Services {
    /** Replaced whole on a reload, so read it when you need it. */
    config: { current: Config };
  }
}

function readText(path: string): string {
  try {
    return existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "";
  } catch (error) {
    throw new Fault("setup", `Cannot read ${path}: ${messageOf(error)}`);
  }
}

/** Where the deepest key of the path that is in the file starts. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const part of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === part) : undefined;
    node = isSeq(node) ? node.items[Number(part)] : pair?.value;
    const mark = pair?.key ?? node;
    if (isNode(mark)) offset = mark.range?.[0] ?? offset;
  }
  return offset;
}

function unknownAgentsInFile(file: ConfigFile, agents: Agents): Problem[] {
  const under = (prefix: string[], settings: Parameters<typeof unknownAgentsIn>[0]): Problem[] =>
    unknownAgentsIn(settings, agents).map(({ path, message }) => ({ path: [...prefix, ...path], message }));
  return [
    ...under([], { harness: file.harness }),
    ...under(["defaults"], file.defaults),
    ...(["channels", "users"] as const).flatMap((block) =>
      Object.entries(file[block]).flatMap(([owner, own]) => under([block, owner], own)),
    ),
  ];
}

export function parseConfig(text: string, path: string): Omit<Config, "variables"> {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number, message: string): string => `${path}:${lineCounter.linePos(offset).line}: ${message}`;
  const refuse = (faults: string[]): Fault => new Fault("setup", [...new Set(faults)].join("\n"));
  const located = (problem: Problem): string => at(offsetOf(document, problem.path), describeProblem(problem));

  if (document.errors.length > 0) throw refuse(document.errors.map(({ pos, message }) => at(pos[0], message)));
  // A key with nothing after it, as when all its lines are commented out, is the same as no key.
  const value = document.toJS({ reviver: (_key, item) => item ?? undefined });
  const parsed = configSchema.safeParse(value ?? {}, { error: wording });
  if (!parsed.success) throw refuse(problemsOf(parsed.error).map(located));

  const problems: Problem[] = [];
  const agents = buildAgents(parsed.data, (problem) => problems.push(problem));
  problems.push(...unknownAgentsInFile(parsed.data, agents));
  if (problems.length > 0) throw refuse(problems.map(located));
  return { ...parsed.data, agents, folder: dirname(path) };
}

export function loadConfig(path: string): Config {
  const variables = { ...parseEnv(readText(join(dirname(path), ".env.local"))), ...process.env };
  return { ...parseConfig(readText(path), path), variables };
}

/** A credential by its variable's name. One that could not go in a header is refused here, before any run starts. */
export function secretOf(config: Config, variable: string): string {
  const value = config.variables[variable];
  if (!value) throw new Fault("setup", `${variable} is not set. Set it in the environment or .env.local.`);
  if (/[^!-~]/.test(value)) {
    throw new Fault(
      "setup",
      `${variable} holds whitespace, a line break or another stray character. Set it again in the environment or .env.local.`,
    );
  }
  return value;
}
