import type { Services } from "#core/services.ts";
import type { RunHooks } from "#engine/runs/hooks.ts";
import { driveHosted } from "#engine/runs/hosted.ts";
import { driveWorkflow } from "#engine/runs/workflow.ts";
import { planPreface } from "#engine/tools/submit-plan.ts";
import { browserMounts, browserTools } from "#features/browser/tool.ts";
import { CHILD_TOOLS } from "#features/children/tools.ts";
import { runCheck } from "#features/compare/check.ts";
import { fileTools } from "#features/files/share-tool.ts";
import { forgeTools, prepareForForge } from "#features/forges/hooks.ts";
import { enqueueQuestion } from "#features/forges/questions.ts";
import { carryOverReceipts, enqueueRunReply } from "#features/forges/replies.ts";
import { describeDirectory } from "#features/hand-over/directory.ts";
import { handOverTools } from "#features/hand-over/tool.ts";
import { buildMemoryPreface, memoryToolsFor } from "#features/memory/in-runs.ts";
import { returnUnread } from "#features/memory/unread.ts";
import { describeSkills, pluginMounts, pluginPreface, pluginTools } from "#features/plugins/hooks.ts";
import { previewTools } from "#features/previews/tool.ts";
import { lookAfterRun } from "#features/pulls/following.ts";
import { roundTools } from "#features/pulls/round-events.ts";
import { repoTools } from "#features/repos/add-repo.ts";
import { findMissingVerdict, reviewPreface, reviewTools, startAtReviewedCommit } from "#features/review/hooks.ts";
import { recordScheduleOutcome } from "#features/schedules/fire.ts";
import { searchTools } from "#features/search/tool.ts";
import { templatePreface } from "#features/ship/description.ts";
import { ship } from "#features/ship/ship.ts";
import { titleInBackground } from "#features/threads/title.ts";
import { enqueueTrace } from "#features/traces/feature.ts";
import { carryOverSlackThread, showInSlack } from "#integrations/slack/show/adopt.ts";
import { driveAttached } from "#surfaces/attach/driver.ts";

/** Everything that optional features add to a run. Where the results are joined, they are joined in this order. */
export const RUN_HOOKS: RunHooks = {
  created: [showInSlack],
  checkoutStart: [startAtReviewedCommit, prepareForForge],
  mounts: [browserMounts, pluginMounts],
  tools: [
    handOverTools,
    searchTools,
    browserTools,
    fileTools,
    previewTools,
    pluginTools,
    memoryToolsFor,
    () => CHILD_TOOLS,
    repoTools,
    reviewTools,
    forgeTools,
    roundTools,
  ],
  prepared: [titleInBackground],
  instructions: [describeDirectory, describeSkills],
  preface: [planPreface, pluginPreface, buildMemoryPreface, reviewPreface, templatePreface],
  waiting: [enqueueQuestion],
  unfinished: [findMissingVerdict],
  beforeSuccess: [runCheck],
  ended: [enqueueTrace, returnUnread, recordScheduleOutcome, enqueueRunReply, lookAfterRun],
  continued: [carryOverReceipts, carryOverSlackThread],
};

export const RUN_DRIVERS: Services["drivers"] = {
  hosted: driveHosted,
  attached: driveAttached,
  workflow: driveWorkflow,
};

export const WORKFLOWS: Services["workflows"] = new Map([["ship", ship]]);
