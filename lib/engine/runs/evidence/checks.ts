// The last thing that a writing run must pass: its repos' required checks, which the server runs on what was pushed.
import { AppError, isAppError } from "#core/errors.ts";
import { type EventData, note } from "#core/events.ts";
import { countsAgainstChange, shortCommit } from "#core/evidence.ts";
import { headline } from "#core/text.ts";
import { loadRepoSettings } from "#machine/environment/settings.ts";
import { findChangedTests } from "#machine/git/changed-tests.ts";
import { HEADS } from "#machine/git/constants.ts";
import { git, isAncestor } from "#machine/git/git.ts";
import { mirrorStoreFor } from "#machine/git/mirror-store.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import { type CleanRun, runOnCleanCheckout } from "#machine/workspace/clean-run.ts";
import { fetchChildrensPushes } from "#machine/workspace/delivery.ts";
import type { RunCheckout } from "#machine/workspace/run-checkout.ts";
import { markEvidenceStale } from "#machine/workspace/stored-evidence.ts";
import { reloadActor } from "#platform/access/changes.ts";
import { findLatestEvent } from "#platform/record/read.ts";
import { toWorkspaceOwner } from "../attempt/owner.ts";
import type { RunContext } from "../hooks.ts";

/** How many times failures go back to the model before the run fails. */
const MAX_RETURNS = 3;

type Examined = EventData["examined"];

/** What becomes of a run whose checks failed: the model is given `feedback`, or else the run fails with `error`. */
export type CheckFailure = { feedback: string } | { error: string };

const hasFailures = ({ checks }: Examined): boolean => checks.some(countsAgainstChange);

/** Returns the tip of the thread's branch as the mirror has it, unless the base already has that commit. */
async function pushedHeadOf({ folder, branch, base }: ThreadMirror): Promise<string | undefined> {
  const refs = await mirrorStoreFor(folder).open();
  const [head, baseHead] = [refs.get(HEADS + branch), refs.get(HEADS + base)];
  return head && !(baseHead && (await isAncestor(folder, head, baseHead))) ? head : undefined;
}

/** Returns this thread's newest examination of a commit. */
async function findExamined({ db, run }: RunContext, repo: string, commit: string): Promise<Examined | undefined> {
  const row = await db.event.findFirst({
    where: {
      type: "examined",
      run: { history: run.history },
      AND: [{ data: { path: ["repo"], equals: repo } }, { data: { path: ["commit"], equals: commit } }],
    },
    orderBy: [{ runId: "desc" }, { seq: "desc" }],
  });
  return row?.data as Examined | undefined;
}

/** Runs the checks, and then runs them on the base as far as the last that failed, since one may need an earlier one. */
async function runChecks(context: RunContext, job: CleanRun, base: string | undefined): Promise<Examined["checks"]> {
  const { record } = context.attempt;
  const { mirror, commit, commands } = job;
  await record(
    note(`Running the required checks of ${mirror.repo.name} on ${shortCommit(commit)}, in a clean sandbox.`),
  );
  const outcomes = await runOnCleanCheckout(context, job);
  const needed = commands.slice(0, outcomes.findLastIndex(({ passed }) => !passed) + 1);
  if (needed.length === 0 || !base) return outcomes;
  await record(note(`A check failed. Running it on the base, ${shortCommit(base)}, to see if it failed before.`));
  const before = await runOnCleanCheckout(context, { ...job, commit: base, commands: needed });
  return outcomes.map((outcome, index) =>
    !outcome.passed && before[index]?.passed === false ? { ...outcome, failsOnBase: true } : outcome,
  );
}

async function examine(
  context: RunContext,
  checkout: RunCheckout,
  commit: string,
  signal: AbortSignal,
): Promise<Examined> {
  const { mirror } = checkout;
  const repo = mirror.repo.name;
  const { checks: commands } = await loadRepoSettings(mirror);
  // The base may have moved on, and what it broke or fixed since is not this change's doing.
  const forkPoint = await git(mirror.folder, ["merge-base", `refs/heads/${mirror.base}`, commit]).then(
    String,
    () => "",
  );
  const base = forkPoint.trim() || undefined;
  const tests = await findChangedTests(mirror.folder, base ?? mirror.baseHead, commit);
  if (commands.length === 0) return { repo, commit, ...tests, checks: [] };

  // A failure may have been bad luck, so only a commit that passed is spared another run.
  const known = await findExamined(context, repo, commit);
  const hasSameChecks = JSON.stringify(known?.checks.map(({ command }) => command)) === JSON.stringify(commands);
  if (known && hasSameChecks && !hasFailures(known)) return { repo, commit, ...tests, checks: known.checks };

  const run = { ...toWorkspaceOwner(context, await reloadActor(context, context.run.requester)), signal };
  const job = { run, mirror, environment: await checkout.environment, commit, commands };
  const checks = await runChecks(context, job, base).catch((error) => {
    if (!isAppError(error)) throw error;
    throw new AppError(error.code, `The required checks of ${repo} could not be run. ${error.message}`);
  });
  return { repo, commit, ...tests, checks };
}

function feedbackOn(failed: readonly Examined[], returnsLeft: number): string {
  const reports = failed.flatMap(({ repo, commit, checks }) =>
    checks
      .filter(countsAgainstChange)
      .map(
        ({ command, output }) =>
          `In ${repo} at ${shortCommit(commit)}, \`${command}\` failed:\n<output>\n${output}\n</output>`,
      ),
  );
  return [
    "The server ran the repo's required checks on the commit that you pushed, in a clean checkout. That has none of your uncommitted or ignored files, and nothing that you installed by hand. These fail there, and pass without your change:",
    ...reports,
    `Fix the cause, then commit and push. Do not weaken or delete a test to pass: the person is shown the tests that you change. ${returnsLeft > 1 ? `You have ${returnsLeft} more tries` : "This is your last try"} before the run fails. End with your whole answer, because it replaces the one that you just gave.`,
  ].join("\n\n");
}

function errorOf(failed: readonly Examined[]): string {
  const names = failed.flatMap(({ repo, commit, checks }) =>
    checks
      .filter(countsAgainstChange)
      .map(({ command }) => `\`${headline(command, 200)}\` in ${repo} at ${shortCommit(commit)}`),
  );
  return `Required checks still fail: ${names.join(", ")}.`;
}

/**
 * Examines what a writing run has pushed to each repo, and records it. Returns nothing if the run may succeed. The
 * record counts the failures, so a restart gives the model no more tries.
 */
export async function checkPushedWork(context: RunContext, signal: AbortSignal): Promise<CheckFailure | undefined> {
  const { db, run, attempt, workspace, limits } = context;
  if (!workspace || run.preset.identity !== "write") return undefined;
  const results: Examined[] = [];
  for (const checkout of workspace.checkouts) {
    await fetchChildrensPushes(context, run.id, checkout.mirror);
    const head = await pushedHeadOf(checkout.mirror);
    if (!head) continue;
    // A person may have pushed since an earlier run's evidence was written.
    await markEvidenceStale(context, run.threadId, checkout.mirror.repo.name, head);
    results.push(await examine(context, checkout, head, signal));
  }
  signal.throwIfAborted();
  if (results.length > 0) await attempt.record(...results.map((result) => ({ ...result, type: "examined" as const })));
  const failed = results.filter(hasFailures);
  if (failed.length === 0) return undefined;

  const returned = (await findLatestEvent(db, run.id, "checks_returned"))?.count ?? 0;
  if (returned >= MAX_RETURNS || !limits.hasRoom) return { error: errorOf(failed) };
  signal.throwIfAborted();
  attempt.record({ type: "checks_returned", count: returned + 1 });
  return { feedback: feedbackOn(failed, MAX_RETURNS - returned) };
}
