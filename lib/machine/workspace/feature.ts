import { WORKSPACE } from "#core/constants.ts";
import { feature } from "#core/feature.ts";
import { readFiles } from "#machine/git/read-files.ts";
import { sandboxChecks } from "#machine/sandbox/checks.ts";
import { maskSecretsOf } from "#platform/record/mask.ts";
import { basesSaved } from "./bases.ts";
import { runDiff } from "./commands/diff.ts";
import { keepHouse } from "./housekeeping.ts";

const GUIDES = ["AGENTS.md", "CLAUDE.md"];
const MAX_GUIDE_CHARACTERS = 100_000;

export const workspace = feature({
  commands: [runDiff],

  async start(services) {
    maskSecretsOf(services);
    const stopKeepingHouse = services.alone ? undefined : keepHouse(services);
    return async () => {
      await stopKeepingHouse?.();
      await basesSaved();
    };
  },

  checks: async (services) => sandboxChecks(services),

  preface: async (_services, run) => run.workspace?.notice,

  async instructions(_services, run) {
    if (!run.workspace) return undefined;
    const { mirror } = run.workspace;
    const files = await readFiles(mirror, [...GUIDES, ".gitmodules", ".gitattributes"]);
    const guide = [...files].find(([name]) => GUIDES.includes(name));
    return [
      `${WORKSPACE} is a git checkout of ${mirror.repo.name}, in a sandbox. Its default branch is ${mirror.defaultBranch}.`,
      ...(mirror.base === mirror.defaultBranch ? [] : [`This thread's work builds on the branch ${mirror.base}.`]),
      "The sandbox reaches the repo as origin, the package registries and a few allowed hosts. Background processes last until the run ends.",
      ...(mirror.repo.setup
        ? [
            `It has what \`${mirror.repo.setup}\` installs on the default branch. If this branch's dependencies differ, install them.`,
          ]
        : []),
      ...(files.has(".gitmodules") ? ["Submodules are skipped: their folders are empty. Leave them as they are."] : []),
      ...(files.get(".gitattributes")?.includes("filter=lfs")
        ? ["Git LFS files are skipped: they hold only their pointers. Leave them as they are."]
        : []),
      ...(guide ? [`The repo's ${guide[0]} says:\n\n${guide[1].slice(0, MAX_GUIDE_CHARACTERS)}`] : []),
    ].join("\n\n");
  },
});
