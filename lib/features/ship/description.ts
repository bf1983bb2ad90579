import { git } from "#machine/git/git.ts";
import type { Mirror } from "#machine/git/mirror.ts";

const MAX_COMMITS = 50;

/**
 * Describes a branch for its pull request by the messages of its own commits, which the forge already has. The coder's
 * reply is never used, because it may quote a private thread.
 */
export async function describeBranch({ folder }: Mirror, branch: string): Promise<string> {
  const ownCommits = [`refs/heads/${branch}`, "--not", `--exclude=${branch}`, "--branches"];
  const options = ["--reverse", "--no-merges", `--max-count=${MAX_COMMITS}`, "--format=%B"];
  return String(await git(folder, ["log", ...options, ...ownCommits, "--"])).trim();
}
