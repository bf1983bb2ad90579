import { feature } from "#core/feature.ts";
import type { LiveRun } from "#core/live-run.ts";
import { updateChecklist } from "#engine/tools/checklist.ts";
import { CHILD_TOOLS } from "#features/children/tools.ts";
import { briefOf } from "#features/review/brief.ts";
import { newest } from "#features/review/events.ts";
import { pinReview } from "#features/review/pin.ts";
import { submitVerdict } from "#features/review/verdict-tool.ts";
import { githubChecks } from "#integrations/github/doctor.ts";
import { githubTools, prepareForGitHub } from "#integrations/github/tools/hooks.ts";
import { workflowView } from "#surfaces/dashboard/run/workflow.ts";
import { ship } from "./ship.ts";

const isReview = (run: LiveRun): boolean => run.preset.base === "review";

export const workflows = feature({
  commands: [workflowView],
  workflows: { ship },
  checks: githubChecks,

  beforeWorkspace: (services, run, mirror, ref) =>
    isReview(run) ? pinReview(services, run, mirror, ref) : prepareForGitHub(services, run, mirror),

  async tools(services, run) {
    return [
      updateChecklist,
      ...CHILD_TOOLS,
      ...(isReview(run) ? [submitVerdict] : []),
      ...(await githubTools(services, run)),
    ];
  },

  async preface({ db }, run) {
    const pinned = isReview(run) && (await newest(db, run.id, "review_pinned"));
    return pinned ? briefOf(pinned) : undefined;
  },

  async unfinished({ db }, run) {
    const isMissing = isReview(run) && !(await newest(db, run.id, "verdict"));
    return isMissing ? "The review has no verdict. It must end with a call to submit_verdict." : undefined;
  },
});
