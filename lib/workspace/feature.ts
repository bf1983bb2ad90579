import { feature } from "#core/feature.ts";
import { WORKSPACE } from "#core/words.ts";
import { readFiles } from "#git/read-files.ts";

const GUIDES = ["AGENTS.md", "CLAUDE.md"];
const MAX_GUIDE_CHARACTERS = 100_000;

export const workspace = feature({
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
