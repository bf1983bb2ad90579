import { once } from "node:events";
import { resolve } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { AppError } from "#core/errors.ts";
import { readLimited } from "#core/read-limited.ts";
import { shellQuote } from "#core/shell-quote.ts";
import { exportVariables } from "#machine/shells/scripts.ts";
import { EXTRA_DESCRIPTOR, runScript, type Shell } from "#machine/shells/shell.ts";
import { takeShell } from "#machine/shells/spares.ts";

const TIMEOUT_MS = 15 * 60_000;

/** These are unset because the server may have been started by a hook or script that points git at another repo. */
const REPO_VARIABLES = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

/**
 * Runs git, and kills it and its subprocesses when its pipe to the server closes, which happens however the server dies.
 * SIGTERM comes first so that git removes its locks, which may be in a user's own repo.
 */
const SUPERVISOR = `
{ read -r _ <&${EXTRA_DESCRIPTOR}; trap '' TERM; kill -TERM 0; sleep 1; kill -KILL 0; } >/dev/null 2>&1 &
git -c core.hooksPath=/dev/null "$@" ${EXTRA_DESCRIPTOR}<&-
status=$?
kill -KILL $!
wait $! 2>/dev/null
exit $status`;

export interface GitOptions {
  env?: Record<string, string>;
  input?: string | Uint8Array | AsyncIterable<Uint8Array>;
  timeoutMs?: number;
  /** More output than this ends git with a `too_large` error. */
  maxBytes?: number;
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
): Shell {
  const script = [
    exportVariables({ ...process.env, ...REPO_VARIABLES, GIT_TERMINAL_PROMPT: "0", LC_ALL: "C", ...env }),
    `cd ${shellQuote(resolve(folder))} || exit`,
    `set -- ${args.map(shellQuote).join(" ")}`,
    SUPERVISOR,
  ];
  const child = runScript(script.join("\n"), takeShell);
  const timer = setTimeout(() => child.kill(), timeoutMs).unref();
  return child.once("exit", () => {
    clearTimeout(timer);
    child.stdio[EXTRA_DESCRIPTOR]?.destroy();
  });
}

/** Runs git and returns its stdout, or throws an AppError with git's error message. */
export async function git(
  folder: string,
  args: string[],
  { env, input = "", timeoutMs, maxBytes = Number.POSITIVE_INFINITY, signal, onProgress }: GitOptions = {},
): Promise<Buffer> {
  signal?.throwIfAborted();
  const child = spawnGit(folder, args, env, timeoutMs);
  const stop = (): boolean => child.kill();
  signal?.addEventListener("abort", stop);
  pipeline(Readable.from(input instanceof Uint8Array ? [input] : input), child.stdin).catch(() => {});
  const stderr = child.stderr.map((chunk) => {
    onProgress?.();
    return chunk;
  });
  const [{ bytes, exceeded }, errorOutput, [code]] = await Promise.all([
    readLimited(child.stdout, maxBytes),
    text(stderr),
    once(child, "close"),
  ]).finally(() => signal?.removeEventListener("abort", stop));
  signal?.throwIfAborted();
  if (exceeded) throw new AppError("too_large", `git ${args[0]} returned more than ${maxBytes} bytes`);
  if (child.killed) throw new AppError("unavailable", `git ${args[0]} ran out of time`);
  const message = errorOutput
    .replace(/^(remote: )?(\w+ (objects|deltas):|Total \d).*[\r\n]?/gm, "")
    // People put tokens in a URL's user name, and git prints the URL when it fails.
    .replace(/(?<=https?:\/\/)[^\s/]*@/g, "");
  if (code !== 0) throw new AppError("unavailable", message.trim().slice(-2000) || `git ${args[0]} failed`);
  return bytes;
}

export async function isAncestor(folder: string, ancestor: string, commit: string): Promise<boolean> {
  return (await git(folder, ["rev-list", "--max-count=1", ancestor, `^${commit}`])).length === 0;
}
