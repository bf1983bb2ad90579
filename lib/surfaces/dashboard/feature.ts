import { feature } from "#core/feature.ts";
import { admitPage } from "./admit.ts";
import { answeredApprovals } from "./answered-approvals.ts";
import { chatSend, sendMessage } from "./chat/send.ts";
import { chatThread } from "./chat/thread.ts";
import { chatThreads } from "./chat/threads.ts";
import { choices, filterChoices } from "./choices.ts";
import { costsCsv } from "./costs/csv.ts";
import { costs } from "./costs/report.ts";
import { pulse, pulseStream } from "./pulse/pulse.ts";
import { changedFile, runChanges } from "./run/changes.ts";
import { runAttachment, runRecord } from "./run/downloads.ts";
import { runOverview } from "./run/overview.ts";
import { listProposals, propose } from "./run/propose.ts";
import { runAgain } from "./run/rerun.ts";
import { runStream } from "./run/stream.ts";
import { runWindow } from "./run/window.ts";
import { workflowView } from "./run/workflow.ts";
import { programToType, setup } from "./setup.ts";

export const dashboard = feature({
  commands: [
    workflowView,
    pulse,
    answeredApprovals,
    runOverview,
    runWindow,
    runAgain,
    runChanges,
    changedFile,
    listProposals,
    propose,
    choices,
    filterChoices,
    chatThreads,
    chatThread,
    sendMessage,
    costs,
    setup,
    programToType,
  ],
  routes: { admitPage, pulseStream, runStream, runRecord, runAttachment, chatSend, costsCsv },
});
