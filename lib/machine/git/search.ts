import { once } from "node:events";
import { text } from "node:stream/consumers";
import { AppError } from "#core/errors.ts";
import { spawnGit } from "./git.ts";
import type { Mirror } from "./mirror.ts";

const TIMEOUT_MS = 60_000;

/** Runs a git command whose exit code 1 is a result, such as "no match" or "conflict". */
async function askGit(folder: string, args: string[]): Promise<{ isZero: boolean; output: string }> {
  const child = spawnGit(folder, args, undefined, TIMEOUT_MS);
  child.stdin.end();
  const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  if (code !== 0 && code !== 1)
    throw new AppError("unavailable", errors.trim().slice(0, 300) || `git ${args[0]} failed`);
  return { isZero: code === 0, output };
}

/** Lists the text files on the default branch that hold all of these words, in any case. */
export async function grepMirror({ folder, head }: Mirror, words: string[], pathspecs: string[]): Promise<string[]> {
  const patterns = words.flatMap((word) => ["-e", word]);
  const { output } = await askGit(folder, ["grep", "-lziIF", "--all-match", ...patterns, head, "--", ...pathspecs]);
  return output.split("\0").flatMap((hit) => hit.slice(head.length + 1) || []);
}

/** Lists the files that conflict when two commits are merged. */
export async function listConflicts({ folder }: Mirror, a: string, b: string): Promise<string[]> {
  const { isZero, output } = await askGit(folder, [
    "merge-tree",
    "--write-tree",
    "--name-only",
    "--no-messages",
    "-z",
    a,
    b,
  ]);
  return isZero ? [] : output.split("\0").slice(1).filter(Boolean);
}
