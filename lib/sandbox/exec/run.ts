import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import type { Readable } from "node:stream";
import { Capture } from "./capture.ts";
import type { ExecRequest, ExecResult, Exit, Program } from "./protocol.ts";

/** A background process keeps the pipes open, so after the command exits its last output gets only this long. */
const LINGER_MS = 30;
const MAX_STDERR_CHARACTERS = 2000;

/** Starts a program in a process group of its own, which the signal ends. */
function start({ argv, cwd, env }: Program, stdin: "ignore" | "pipe", signal: AbortSignal): ChildProcess {
  if (cwd) statSync(cwd);
  const [program = "", ...args] = argv;
  const child = spawn(program, args, {
    cwd,
    env: env && { ...process.env, ...env },
    detached: true,
    stdio: [stdin, "pipe", "pipe"],
  });
  child.stdin?.on("error", () => {});
  signal.addEventListener("abort", () => {
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // It has just exited.
    }
  });
  return child;
}

async function exitOf(child: ChildProcess): Promise<number | null> {
  const closed = new Promise((resolve) => child.once("close", resolve));
  const [exitCode] = await once(child, "exit");
  await Promise.race([closed, new Promise((resolve) => setTimeout(() => setImmediate(resolve), LINGER_MS))]);
  return exitCode;
}

export async function run(
  { stdin, timeoutMs, maxBytes, ...program }: ExecRequest,
  signal: AbortSignal,
): Promise<ExecResult> {
  const late = new AbortController();
  const child = start(program, stdin === undefined ? "ignore" : "pipe", AbortSignal.any([signal, late.signal]));
  const capture = new Capture(maxBytes);
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => capture.add(chunk));
  child.stdin?.end(stdin);
  const timer = setTimeout(() => late.abort(), timeoutMs);
  child.once("exit", () => clearTimeout(timer));
  const exitCode = await exitOf(child);
  return { ...capture.finish(), exitCode, timedOut: late.signal.aborted };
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
  const exitCode = await exitOf(child);
  child.stdout?.destroy();
  return { exitCode, stderr };
}
