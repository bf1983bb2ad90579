import type { RunContext } from "#engine/runs/hooks.ts";
import { readTemplate } from "#features/pulls/template.ts";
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

/** Asks `ship`'s first coder to fill in the repo's pull request template, which commit messages cannot do. */
export async function templatePreface({ db, run, workspace, forges }: RunContext): Promise<string | undefined> {
  if (!run.parentId || run.preset.identity !== "write" || !workspace || !forges.isConnected(workspace.mirror.repo))
    return undefined;
  const ship = {
    id: run.parentId,
    preset: { path: ["base"], equals: "ship" },
    thread: { branchOwnerId: null, pulls: { none: { state: "open" as const } } },
  };
  const template = (await db.run.count({ where: ship })) > 0 && (await readTemplate(workspace.mirror));
  if (!template) return undefined;
  return `This repo has a pull request template. After you push, call forge_open_pull_request with it filled in as the body, which is then used in place of your commit messages. Tick only what is true.\n<template>\n${template}\n</template>`;
}
