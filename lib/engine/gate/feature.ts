import { feature } from "#core/feature.ts";
import { readFiles } from "#machine/git/read-files.ts";
import { approve, deny, listApprovals } from "./approvals/commands.ts";
import { RULE_FILES, repoRules } from "./rules/repo.ts";

export const gate = feature({
  commands: [listApprovals, approve, deny],
  // This hook adds no tools. It loads the repo's rules, because a run waits for it before any call is judged.
  async tools(_services, run) {
    if (run.workspace) run.repoRules = repoRules(await readFiles(run.workspace.mirror, RULE_FILES));
    return [];
  },
});
