import { callLine } from "#core/call-line.ts";
import { callKey, type EventData } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import type { Checkpoint } from "#platform/db/generated/client.ts";
import { WRITING_RUNS } from "#platform/db/run-row.ts";
import { basesOf } from "./bases.ts";
import { type CheckoutLocation, runInCheckout, summarizeNames } from "./checkout.ts";
import { addBases } from "./repair.ts";

export const CHANGING_TOOLS: readonly string[] = ["bash", "edit", "write"];
const MAX_LISTED_CALLS = 20;

const RESTORE = `
cat >/tmp/bundle
{ git bundle unbundle /tmp/bundle && git rev-list --objects --quiet "$COMMIT" --not --remotes; } >&2 || exit 0
git read-tree -u --reset "$COMMIT"
git log -1 --format=%B "$COMMIT" | while read -r kind value name; do
  case $kind:$value in
    head:refs/*) git symbolic-ref HEAD "$value" ;;
    head:*) git update-ref --no-deref HEAD "$value" ;;
    branch:*) git update-ref "$name" "$value" ;;
    stash:*) git stash store --message "$(git log -1 --format=%s "$value")" "$value" ;;
  esac
done
git reset --quiet
echo restored
git status --porcelain --untracked-files=all | cut -c4- | head -n 11`;

/**
 * Returns the calls that may have changed the workspace since its checkpoint, or since the run began if it has none.
 */
async function callsSince(
  { db }: Services,
  history: string,
  { runId, afterCall }: Pick<Checkpoint, "runId" | "afterCall">,
): Promise<string[]> {
  const rows = await db.event.findMany({
    where: { type: "tool_call", run: { history, id: { gte: runId }, ...WRITING_RUNS } },
    orderBy: [{ runId: "asc" }, { seq: "asc" }],
  });
  const calls = rows.map((row) => ({ runId: row.runId, ...(row.data as unknown as EventData["tool_call"]) }));
  return calls
    .slice(calls.findIndex((call) => call.runId === runId && callKey(call) === afterCall) + 1)
    .filter(({ tool, decision }) => CHANGING_TOOLS.includes(tool) && decision !== "refuse")
    .map(callLine);
}

function lostWork(calls: string[]): string {
  const more = calls.length > MAX_LISTED_CALLS ? [`and ${calls.length - MAX_LISTED_CALLS} more`] : [];
  return [
    "What these calls changed may be lost, unless it was pushed:",
    ...calls.slice(0, MAX_LISTED_CALLS),
    ...more,
  ].join("\n- ");
}

/** Returns a notice of what may be lost when a resumed run's workspace is gone and had no checkpoint. */
export async function describeUnsavedWork(
  services: Services,
  history: string,
  runId: string,
): Promise<string | undefined> {
  const calls = await callsSince(services, history, { runId, afterCall: "" });
  return calls.length > 0
    ? `The workspace was checked out anew, as there was no checkpoint to restore.\n${lostWork(calls)}`
    : undefined;
}

/** Restores a checkpoint into a new checkout. The notice tells the user and the model what was and was not restored. */
export async function restoreCheckpoint(
  services: Services,
  place: CheckoutLocation,
  workspace: string,
): Promise<{ restored: boolean; mayHaveLostWork: boolean; notice: string }> {
  const checkpoint = await services.db.checkpoint.findUniqueOrThrow({ where: { workspace } });
  const { commit, bundle, leftOut, savedAt } = checkpoint;
  const unpack = (): Promise<string> =>
    runInCheckout(services, place, {
      name: "Restoring the workspace",
      script: RESTORE,
      env: { COMMIT: commit },
      stdin: bundle,
    });
  const [first, calls] = await Promise.all([unpack(), callsSince(services, workspace, checkpoint)]);
  const isRewritten = !first && (await addBases(services, place, workspace));
  const output = isRewritten ? await unpack() : first;
  const [restored, ...files] = output.split("\n").filter(Boolean);
  if (!restored) {
    const notice =
      "The workspace could not be restored: its checkpoint builds on commits that the repo no longer has. It was checked out anew, and work that was not pushed is lost.";
    return { restored: false, mayHaveLostWork: true, notice };
  }
  const uncommitted = files.length > 0 ? `these uncommitted files: ${summarizeNames(files)}` : "no uncommitted files";
  const lines = [
    `The workspace was restored from its checkpoint of ${savedAt.toISOString().slice(0, 19)}Z, with its commits and ${uncommitted}.`,
    "Files that git ignores, such as installed packages, and files outside the checkout were not restored.",
    ...(leftOut.length > 0
      ? [`These were too large, or were repos of their own, and are lost: ${summarizeNames(leftOut)}.`]
      : []),
    ...(isRewritten
      ? [
          `The repo's history has been rewritten, and no longer has the commit that this work builds on (${summarizeNames(basesOf(bundle).map((base) => base.slice(0, 12)))}). Before pushing, move the work onto the new history with \`git rebase --onto\`.`,
        ]
      : []),
    ...(calls.length > 0 ? [lostWork(calls)] : []),
  ];
  return { restored: true, mayHaveLostWork: leftOut.length + calls.length > 0, notice: lines.join("\n") };
}
