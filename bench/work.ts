// Work of a real size: this project's own repo, outputs of 5 to 30 KB, real edits and replies that stream token by token.
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { git, ROOT, scratchFolder } from "#e2e/support/files.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash, call, edit } from "#features/demo/scripted/script.ts";
import type { ScriptedResponse } from "#features/demo/scripted/types.ts";
import { CONTEXT_TOKENS, type Peer } from "./peers.ts";
import { untilIdle } from "./processes.ts";

const CHUNKS = 300;
const TOKEN_LENGTH = 4;
/** The sizes of command outputs, in turn. Their mean is about 11 KB. */
const OUTPUT_KB = [10, 5, 10, 30, 5, 10, 8];
const PROSE = "The next thing to check is how this part is called, and whether its tests still describe it. "
  .repeat(20)
  .slice(0, CHUNKS * TOKEN_LENGTH);

/** The default limits and budget would stop the longest runs. */
export const HIGH_LIMITS = { limits: { maxTurns: 2000, maxUsd: 1e6 }, budgets: { deployment: { monthUsd: 1e6 } } };

export interface WorkStep {
  response: ScriptedResponse;
  /** Whether a tool's output shows that the step was really done. */
  isDone(output: string): boolean;
}

/** Returns a new clone of this project, with its history. */
export function cloneProject(): string {
  const folder = scratchFolder("project");
  git(ROOT, "clone", "--quiet", ROOT, folder);
  git(folder, "checkout", "--quiet", "-B", "main");
  return folder;
}

/**
 * Starts a server whose repo `project` is a clone of this project, and waits until its start-up work is done. No side
 * of a comparison installs the project's dependencies.
 */
export async function startProjectWorld({ providers = {}, limits = {} } = {}) {
  const project = cloneProject();
  const world = await startWorld({
    config: ({ model }) => ({
      defaults: { model: "wide/m" },
      limits: { ...HIGH_LIMITS.limits, ...limits },
      budgets: HIGH_LIMITS.budgets,
      providers: { wide: wideProvider(model.url), ...providers },
      repos: { project: { url: project, setup: false } },
    }),
  });
  await untilIdle(world.server.pid);
  /** Returns a function that has our server do a request on a harness. */
  const on =
    (channel: string, input = {}) =>
    (text: string) =>
      world.admin.ask({ text, repo: "project", channel, ...input });
  return { ...world, project, on };
}

export const wideProvider = (baseUrl: string) => ({
  wire: "anthropic-messages",
  baseUrl,
  apiKeyEnv: "MODEL_KEY",
  models: { m: { context: CONTEXT_TOKENS, images: true } },
});

/** Returns a function that has a peer do a request in a clone of its own. */
export function inClone(peer: Peer): (text: string) => Promise<unknown> {
  const folder = cloneProject();
  return (text) => once(peer.launch(text, folder), "exit");
}

/** Adds 300 tokens of text to a response. Each is sent in a write of its own, as fast as the client takes them. */
export function streamed(response: ScriptedResponse): ScriptedResponse {
  return { ...response, text: PROSE, chunkLength: TOKEN_LENGTH, pauseMs: 0 };
}

function sourceFiles(repo: string): string[] {
  const paths = git(repo, "ls-files", "lib/*.ts").split("\n");
  return paths.filter((path) => !path.includes(".test.") && statSync(join(repo, path)).size >= 5000);
}

/** Returns commands that print source code. `kilobytes` gives the sizes of their outputs, in turn. */
export function commandSteps(repo: string, count: number, kilobytes = OUTPUT_KB, from = 0): WorkStep[] {
  const paths = sourceFiles(repo);
  return Array.from({ length: count }, (_, index) => {
    const bytes = kilobytes[index % kilobytes.length] * 1000;
    const files = Array.from(
      { length: Math.ceil(bytes / 5000) },
      (_, more) => paths[(from + index + more) % paths.length],
    );
    return {
      response: streamed(bash(`cat ${files.join(" ")} | head -c ${bytes}`)),
      isDone: (output) => output.length > bytes * 0.95,
    };
  });
}

/** Returns a session in which, of every five steps, three are commands, one reads a file and one edits that file. */
export function sessionSteps(repo: string, count: number): WorkStep[] {
  const paths = sourceFiles(repo);
  const commands = commandSteps(repo, count);
  return Array.from({ length: count }, (_, index) => {
    const path = paths[Math.floor(index / 5) % paths.length];
    const source = readFileSync(join(repo, path), "utf8");
    const line = source.split("\n").find((text) => text.length > 30 && source.split(text).length === 2);
    if (index % 5 === 1)
      return { response: streamed(call("read", { path })), isDone: (output) => output.includes(line) };
    if (index % 5 !== 3) return commands.shift();
    return {
      response: streamed(edit(path, line, `${line}\n// Checked in step ${index}.`)),
      isDone: (output) => /edited|replaced/i.test(output),
    };
  });
}

/** Returns steps whose commands and replies are as small as they can be. */
export function echoSteps(count: number): WorkStep[] {
  return Array.from({ length: count }, (_, index) => ({
    response: bash(`echo step ${index}`),
    isDone: (output) => output.includes(`step ${index}`),
  }));
}

/**
 * Plays the steps, and takes times at the model. `start` is from the request to the first call. A step is from the
 * start of the model's answer to its next call, so the time that the model takes to read a request counts for no side.
 */
export async function timeSteps(
  model,
  ask: (text: string) => Promise<unknown>,
  work: WorkStep[],
  beforeStep: (index: number) => unknown = () => {},
): Promise<{ start: number; firstTokens: number; steps: number[] }> {
  const times: number[] = [];
  let firstTokens = 0;
  let failure: string | undefined;
  const { text, requests } = model.script(async ({ at, messages, headers }) => {
    requests.length = 0;
    const index = times.push(at - from) - 1;
    const output = messages.findLast(({ role }) => role === "tool")?.text ?? "";
    if (work[index - 1]?.isDone(output) === false) failure ??= `Step ${index} was not done: ${output.slice(0, 300)}`;
    await beforeStep(index);
    from = performance.now();
    const tokens = Math.ceil(Number(headers["content-length"]) / TOKEN_LENGTH);
    firstTokens ||= tokens;
    const usage = {
      input: Math.min(tokens, CONTEXT_TOKENS * 0.85),
    };
    return { ...(work[index]?.response ?? { text: "Done." }), usage };
  });
  let from = performance.now();
  const result = await ask(text);
  if (failure || times.length <= work.length)
    throw new Error(failure ?? `The run ended after ${times.length} model calls: ${JSON.stringify(result)}`);
  return { start: times[0], firstTokens, steps: times.slice(1, work.length + 1) };
}
