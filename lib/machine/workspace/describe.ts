import { WORKSPACE } from "#core/constants.ts";
import { readFiles } from "#machine/git/read-files.ts";
import { findGuides, guideText, type MayRead } from "./guides.ts";
import type { RunCheckout } from "./run-checkout.ts";

/** Returns what the system prompt says about the workspace, with the repo's own guide for agents. */
export async function describeWorkspace({ mirror, environment }: RunCheckout, mayRead: MayRead): Promise<string> {
  const [files, [guide]] = await Promise.all([
    readFiles(mirror, [".gitmodules", ".gitattributes"]),
    findGuides(mirror, ["."]),
  ]);
  return [
    `${WORKSPACE} is a git checkout of ${mirror.repo.name}, in a sandbox. Its default branch is ${mirror.defaultBranch}.`,
    ...(mirror.base === mirror.defaultBranch ? [] : [`This thread's work builds on the branch ${mirror.base}.`]),
    "The sandbox reaches the repo as origin, the package registries and a few allowed hosts. Background processes last until the run ends.",
    ...(environment.setup
      ? [
          `It has what \`${environment.setup.command}\` installs on the default branch. If this branch's dependencies differ, install them.`,
        ]
      : []),
    ...(files.has(".gitmodules") ? ["Submodules are skipped: their folders are empty. Leave them as they are."] : []),
    ...(files.get(".gitattributes")?.includes("filter=lfs")
      ? ["Git LFS files are skipped: they hold only their pointers. Leave them as they are."]
      : []),
    ...(guide ? [await guideText(mirror, guide, mayRead)] : []),
  ].join("\n\n");
}
