import { spawn } from "node:child_process";
import { statSync } from "node:fs";
import { Capture } from "./capture.ts";
import type { ExecRequest, ExecResult } from "./protocol.ts";

/** A background process keeps the pipes open, so after the command exits its last output gets only this long. */
const LINGER_MS = 30;

export function run(
  { argv, cwd, env, stdin, timeoutMs, maxBytes }: ExecRequest,
  signal: AbortSignal,
): Promise<ExecResult> {
  const { promise, resolve, reject } = Promise.withResolvers<ExecResult>();
  if (cwd) statSync(cwd);
  const [program = "", ...args] = argv;
  const stdio = [stdin === undefined ? "ignore" : "pipe", "pipe", "pipe"] as const;
  const child = spawn(program, args, {
    cwd,
    env: env && { ...process.env, ...env },
    detached: true,
    stdio: [...stdio],
  });
  const capture = new Capture(maxBytes);
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => capture.add(chunk));
  child.stdin?.on("error", () => {}).end(stdin);

  function kill(): void {
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // It has just exited.
    }
  }
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    kill();
  }, timeoutMs);
  signal.addEventListener("abort", kill);

  child.once("error", (error) => {
    clearTimeout(timer);
    reject(error);
  });
  child.once("exit", (exitCode) => {
    clearTimeout(timer);
    const linger = setTimeout(() => setImmediate(finish), LINGER_MS);
    child.once("close", finish);
    function finish(): void {
      clearTimeout(linger);
      child.off("close", finish);
      resolve({ ...capture.finish(), exitCode, timedOut });
    }
  });
  return promise;
}
