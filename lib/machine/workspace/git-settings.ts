import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { BOT_IDENTITY } from "#machine/git/constants.ts";
import { findProgram } from "#machine/sandbox/bubblewrap.ts";
import type { WorkspaceOwner } from "./owner.ts";

/** git's system config inside the sandbox, so that nothing of ours is written into the checkout. */
const SETTINGS = `
[safe]
  directory = *
[push]
  default = current
  autoSetupRemote = true
[pull]
  rebase = false
[core]
  editor = true
[advice]
  detachedHead = false
`;

/** A file that the host does not have stays a pointer, and does not block a checkout. */
const LFS_SETTINGS = `
[filter "lfs"]
  process = git-lfs filter-process
  required = true
[lfs]
  locksverify = false
  skipdownloaderrors = true
`;

export function writeGitSettings(folder: string): string {
  const path = join(folder, "gitconfig");
  writeFileSync(path, SETTINGS + (findProgram("git-lfs") ? LFS_SETTINGS : ""));
  return path;
}

/** The requester is the author of a run's commits. */
export function gitVariables(
  { requester }: Pick<WorkspaceOwner, "requester">,
  authorEmail?: string,
): Record<string, string> {
  return {
    GIT_CONFIG_SYSTEM: "/etc/gitconfig",
    GIT_TERMINAL_PROMPT: "0",
    ...BOT_IDENTITY,
    GIT_AUTHOR_NAME: requester.name,
    GIT_AUTHOR_EMAIL:
      authorEmail ?? (requester.name.includes("@") ? requester.name : `${requester.name}@switchboard.invalid`),
  };
}
