import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { AppError } from "#core/errors.ts";

const TIMEOUT_MS = 15 * 60_000;

/** These are unset because the server may have been started by a hook or script that points git at another repo. */
const REPO_VARIABLES = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

/**
 * Runs git, and kills it and its subprocesses when descriptor 3 closes, which happens however the server dies. SIGTERM
 * comes first so that git removes its locks, which may be in a user's own repo.
 */
const SUPERVISOR = `
{ read -r _ <&3; trap '' TERM; kill -TERM 0; sleep 1; kill -KILL 0; } >/dev/null 2>&1 &
git -c core.hooksPath=/dev/null "$@" 3<&-
status=$?
kill -KILL $!
wait $! 2>/dev/null
exit $status`;

export interface GitOptions {
  env?: Record<string, string>;
  input?: string | AsyncIterable<Uint8Array>;
  timeoutMs?: number;
  /** Kills git when aborted. */
  signal?: AbortSignal;
  /** Called whenever git writes to stderr, where it reports its progress. */
  onProgress?(): void;
}

/**
 * Starts git on the host. Never use it in a folder that a model can write to, where git would obey the model's config.
 */
export function spawnGit(
  folder: string,
  args: string[],
  env?: Record<string, string>,
  timeoutMs: number = TIMEOUT_MS,
): ChildProcessWithoutNullStreams {
  const child = spawn("/bin/sh", ["-c", SUPERVISOR, "git", ...args], {
    cwd: folder,
    env: { ...process.env, ...REPO_VARIABLES, GIT_TERMINAL_PROMPT: "0", LC_ALL: "C", ...env },
    stdio: ["pipe", "pipe", "pipe", "pipe"],
    timeout: timeoutMs,
    // This gives git its own process group to kill, and no terminal on which ssh could wait for a password.
    detached: true,
  });
  return child.once("exit", () => child.stdio[3]?.destroy());
}

/** Runs git and returns its stdout, or throws an AppError with git's error message. */
export async function git(
  folder: string,
  args: string[],
  { env, input = "", timeoutMs, signal, onProgress }: GitOptions = {},
): Promise<Buffer> {
  signal?.throwIfAborted();
  const child = spawnGit(folder, args, env, timeoutMs);
  const stop = (): boolean => child.kill();
  signal?.addEventListener("abort", stop);
  pipeline(Readable.from(input), child.stdin).catch(() => {});
  const stderr = child.stderr.map((chunk) => {
    onProgress?.();
    return chunk;
  });
  const [output, errorOutput, [code]] = await Promise.all([
    buffer(child.stdout),
    text(stderr),
    once(child, "close"),
  ]).finally(() => signal?.removeEventListener("abort", stop));
  signal?.throwIfAborted();
  if (child.killed) throw new AppError("unavailable", `git ${args[0]} ran out of time`);
  const message = errorOutput
    .replace(/^(remote: )?(\w+ (objects|deltas):|Total \d).*[\r\n]?/gm, "")
    // People put tokens in a URL's user name, and git prints the URL when it fails.
    .replace(/(?<=https?:\/\/)[^\s/]*@/g, "");
  if (code !== 0) throw new AppError("unavailable", message.trim().slice(-2000) || `git ${args[0]} failed`);
  return output;
}

export async function isAncestor(folder: string, ancestor: string, commit: string): Promise<boolean> {
  return (await git(folder, ["rev-list", "--max-count=1", ancestor, `^${commit}`])).length === 0;
}
