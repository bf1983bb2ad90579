import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { Fault } from "#core/errors.ts";

const TIMEOUT_MS = 15 * 60_000;

/** The server may have been started from a hook or a script that aims git at some other repo. */
const REPO_VARIABLES = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

/**
 * Runs git, and ends it with all its helpers when descriptor 3 closes. The kernel closes that pipe however the
 * server dies. SIGTERM comes first so that git removes its locks, which may be in a person's own repo.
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
  /** Ends git when it aborts. */
  signal?: AbortSignal;
  /** Called whenever git writes to stderr, where it reports its progress. */
  onProgress?(): void;
}

/** Only for folders that no model can write to. In a workspace, git would run the model's hooks and config on the host. */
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
    // This gives it a process group to end, and no terminal on which ssh could stop to ask for a password.
    detached: true,
  });
  return child.once("exit", () => child.stdio[3]?.destroy());
}

/** Returns stdout, or throws a Fault with git's own complaint. */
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
  const [output, complaint, [code]] = await Promise.all([
    buffer(child.stdout),
    text(stderr),
    once(child, "close"),
  ]).finally(() => signal?.removeEventListener("abort", stop));
  signal?.throwIfAborted();
  if (child.killed) throw new Fault("unavailable", `git ${args[0]} ran out of time`);
  const said = complaint
    .replace(/^(remote: )?(\w+ (objects|deltas):|Total \d).*[\r\n]?/gm, "")
    // People put a token where the user's name goes, and git repeats the address when it fails.
    .replace(/(?<=https?:\/\/)[^\s/]*@/g, "");
  if (code !== 0) throw new Fault("unavailable", said.trim().slice(-2000) || `git ${args[0]} failed`);
  return output;
}

export async function isAncestor(folder: string, ancestor: string, commit: string): Promise<boolean> {
  return (await git(folder, ["rev-list", "--max-count=1", ancestor, `^${commit}`])).length === 0;
}
