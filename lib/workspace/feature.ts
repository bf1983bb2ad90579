import { feature } from "#core/feature.ts";
import { WORKSPACE } from "#core/words.ts";
import { readFiles } from "#git/read-files.ts";
import { maskSecretsOf } from "#record/mask.ts";
import { sandboxChecks } from "#sandbox/checks.ts";
import { runDiff } from "./commands/diff.ts";

const GUIDES = ["AGENTS.md", "CLAUDE.md"];
const MAX_GUIDE_CHARACTERS = 100_000;

export const workspace = feature({
  commands: [runDiff],

  async start(services) {
    maskSecretsOf(services);
    return undefined;
  },

  checks: async (services) => sandboxChecks(services),

  async instructions(_services, run) {
    if (!run.workspace) return undefined;
    const { mirror } = run.workspace;
    const [guide] = await readFiles(mirror, GUIDES);
    return [
      `${WORKSPACE} is a git checkout of ${mirror.repo.name}, in a sandbox. Its default branch is ${mirror.defaultBranch}.`,
      ...(guide ? [`The repo's ${guide[0]} says:\n\n${guide[1].slice(0, MAX_GUIDE_CHARACTERS)}`] : []),
    ].join("\n\n");
  },
});
