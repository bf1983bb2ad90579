import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { BOT_IDENTITY } from "#machine/git/constants.ts";
import type { WorkspaceOwner } from "./owner.ts";

/** git's system config inside the sandbox, so that nothing of ours is written into the checkout. */
const SETTINGS = `
[safe]
  directory = *
[push]
  default = current
  autoSetupRemote = true
[core]
  editor = true
[advice]
  detachedHead = false
`;

export function writeGitSettings(folder: string): string {
  const path = join(folder, "gitconfig");
  writeFileSync(path, SETTINGS);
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
