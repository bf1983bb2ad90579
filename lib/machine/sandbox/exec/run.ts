import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, statSync } from "node:fs";
import type { Readable } from "node:stream";
import { killGroup } from "#core/kill-group.ts";
import { Capture } from "./capture.ts";
import { openPipe } from "./pipes.ts";
import { COMMAND_VARIABLES, type ExecRequest, type ExecResult, type Exit, type Program } from "./protocol.ts";

/** How long to wait for output after a command exits. A background process could keep the pipe open forever. */
const LINGER_MS = 30;
const PROGRESS_MS = 400;
const MAX_STDERR_CHARACTERS = 2000;

const { [COMMAND_VARIABLES]: commandVariables = "{}", ...inherited } = process.env;
const variables: NodeJS.ProcessEnv = { ...inherited, ...JSON.parse(commandVariables) };

/** Starts a program in its own process group, which is killed when the signal aborts. */
function start({ argv, cwd, env }: Program, stdio: StdioOptions, signal: AbortSignal): ChildProcess {
  if (cwd) statSync(cwd);
  const [program = "", ...args] = argv;
  const child = spawn(program, args, { cwd, env: { ...variables, ...env }, detached: true, stdio });
  child.stdin?.on("error", () => {});
  signal.addEventListener("abort", () => killGroup(child));
  return child;
}

async function exitOf(child: ChildProcess, output: Readable | null): Promise<number | null> {
  const drained = new Promise((resolve) => output?.once("close", resolve));
  const [exitCode] = await once(child, "exit");
  await Promise.race([drained, new Promise((resolve) => setTimeout(() => setImmediate(resolve), LINGER_MS))]);
  return exitCode;
}

export async function run(
  { stdin, timeoutMs, maxBytes, showsProgress, ...program }: ExecRequest,
  signal: AbortSignal,
  onProgress: (lastLines: Buffer) => void,
): Promise<ExecResult> {
  const deadline = new AbortController();
  const capture = new Capture(maxBytes);
  // One pipe for both streams keeps their lines in order.
  const { reader, writer } = openPipe();
  reader.on("data", (chunk: Buffer) => capture.add(chunk));
  let child: ChildProcess;
  try {
    child = start(
      program,
      [stdin === undefined ? "ignore" : "pipe", writer, writer],
      AbortSignal.any([signal, deadline.signal]),
    );
  } finally {
    closeSync(writer);
  }
  child.stdin?.end(stdin);
  const timer = setTimeout(() => deadline.abort(), timeoutMs);
  child.once("exit", () => clearTimeout(timer));
  const report = (): void => {
    const lines = capture.takeLastLines();
    if (lines) onProgress(lines);
  };
  const reporter = showsProgress ? setInterval(report, PROGRESS_MS) : undefined;
  const exitCode = await exitOf(child, reader).finally(() => clearInterval(reporter));
  return { ...capture.finish(), exitCode, killedBy: child.signalCode ?? undefined, timedOut: deadline.signal.aborted };
}

export async function serve(
  program: Program,
  stdin: Readable,
  onOutput: (chunk: Buffer) => void,
  signal: AbortSignal,
): Promise<Exit> {
  const child = start(program, "pipe", signal);
  let stderr = "";
  if (child.stdin) stdin.pipe(child.stdin);
  child.stdout?.on("data", onOutput);
  child.stderr?.on("data", (chunk) => {
    stderr = (stderr + chunk).slice(-MAX_STDERR_CHARACTERS);
  });
  const exitCode = await exitOf(child, child.stdout);
  child.stdout?.destroy();
  return { exitCode, stderr };
}
