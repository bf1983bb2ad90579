import { AppError } from "#core/errors.ts";
import { git, spawnGit } from "#machine/git/git.ts";
import type { ChangedFile, PinnedReview } from "./events.ts";

const MAX_DIFF_CHARACTERS = 200_000;
const MAX_FILES = 500;
/** Files with more changed lines are left out of the diff, since a lockfile or generated file would crowd it. */
const MAX_LINES_IN_A_FILE = 1500;

// These flags stop the server's git config from changing the diff that the reviewer reads.
const DIFF = ["-c", "core.quotePath=false", "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--find-renames"];

async function filesOf(folder: string, range: string[]): Promise<ChangedFile[]> {
  const stats = String(await git(folder, [...DIFF, "--numstat", "-z", ...range]));
  return [...stats.matchAll(/([\d-]+)\t([\d-]+)\t(?:\0[^\0]*\0)?([^\0]*)\0/g)].map(([, added, removed, path = ""]) => ({
    path,
    added: Number(added) || 0,
    removed: Number(removed) || 0,
  }));
}

async function diffOf(folder: string, range: string[], without: ChangedFile[]): Promise<string> {
  const excluded = without.map(({ path }) => `:(exclude,literal)${path}`);
  const child = spawnGit(folder, [...DIFF, "-U3", "--src-prefix=a/", "--dst-prefix=b/", ...range, "--", ...excluded]);
  child.stderr.resume();
  let diff = "";
  for await (const text of child.stdout.setEncoding("utf8")) {
    diff += text;
    if (diff.length <= MAX_DIFF_CHARACTERS) continue;
    child.kill();
    return diff.slice(0, diff.lastIndexOf("\ndiff --git ", MAX_DIFF_CHARACTERS) + 1);
  }
  return diff;
}

/** Returns the changes between `head` and its merge base, so later commits on the base branch are not included. */
export async function readChange(
  folder: string,
  { branch, head }: PinnedReview,
  base: { branch: string; commit: string },
): Promise<NonNullable<PinnedReview["change"]>> {
  const found = await git(folder, ["merge-base", "--end-of-options", base.commit, head]).catch(() => {
    throw new AppError(
      "invalid",
      `Cannot review ${branch}: no commit that it shares with ${base.branch} can be found.`,
    );
  });
  const mergeBase = String(found).trim();
  const all = await filesOf(folder, [mergeBase, head]);
  if (all.length === 0)
    throw new AppError("invalid", `Nothing to review: ${branch} changes nothing in ${base.branch}.`);
  const files = all.slice(0, MAX_FILES);
  const large = files.filter(({ added, removed }) => added + removed > MAX_LINES_IN_A_FILE);
  const diff = await diffOf(folder, [mergeBase, head], large);
  return { baseBranch: base.branch, mergeBase, fileCount: all.length, files, diff };
}
