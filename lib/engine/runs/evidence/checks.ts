// The last thing that a writing run must pass: its repos' required checks, which the server runs on what was pushed.

import { AppError, isAppError } from "#core/errors.ts";
import { type EventData, note } from "#core/events.ts";
import { countsAgainstChange, shortCommit } from "#core/evidence.ts";
import { repoLabel } from "#core/repo-label.ts";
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
import type { Workspace } from "#machine/workspace/workspace.ts";
import { reloadActor } from "#platform/access/changes.ts";
import { findLatestEvent } from "#platform/record/read.ts";
import { toWorkspaceOwner } from "../attempt/owner.ts";
import type { RunContext } from "../hooks.ts";

/** How many times failures go back to the model before the run fails. */
const MAX_RETURNS = 3;
/** How many times the checks start because a branch has a new commit. */
const MAX_PASSES = 3;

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

/**
 * Runs the checks. One that fails is excused only if it also fails on every commit in `bases`, where it is run after the
 * checks before it, since it may need them.
 */
async function runChecks(context: RunContext, job: CleanRun, bases: readonly string[]): Promise<Examined["checks"]> {
  const { record } = context.attempt;
  const { mirror, commit, commands } = job;
  const listed = commands.map((command) => `\`${headline(command, 200)}\``).join(", ");
  await record(
    note(
      `Running the required checks of ${repoLabel(mirror.repo.name)} on ${shortCommit(commit)}, in a clean sandbox: ${listed}.`,
    ),
  );
  const outcomes = await runOnCleanCheckout(context, job);
  let excused = outcomes.map(({ passed }) => !passed && bases.length > 0);
  for (const base of bases) {
    const needed = commands.slice(0, excused.lastIndexOf(true) + 1);
    if (needed.length === 0) break;
    await record(note(`A check failed. Running it on the base, ${shortCommit(base)}, to see if it fails there too.`));
    const onBase = await runOnCleanCheckout(context, { ...job, commit: base, commands: needed });
    excused = excused.map((isExcused, index) => isExcused && onBase[index]?.passed === false);
  }
  return outcomes.map((outcome, index) => (excused[index] ? { ...outcome, failsOnBase: true } : outcome));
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
  // The base may have moved on, and the tests that it has changed since are not this change's doing.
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
  const job = { run, mirror, environment: await checkout.usualEnvironment, commit, commands };
  // The model chooses where its branch leaves the base, and could go back to a commit at which any check fails.
  const tip = (await mirrorStoreFor(mirror.folder).open()).get(HEADS + mirror.base) ?? mirror.baseHead;
  const bases = base ? [...new Set([base, tip])] : [];
  const checks = await runChecks(context, job, bases).catch((error) => {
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
  const excused = failed.flatMap(({ repo, checks }) =>
    checks.filter(({ failsOnBase }) => failsOnBase).map(({ command }) => `\`${command}\` in ${repo}`),
  );
  return [
    "The server ran the repo's required checks on the commit that you pushed, in a clean checkout. That has none of your uncommitted or ignored files, and nothing that you installed by hand. These fail there, and pass on the base branch:",
    ...reports,
    ...(excused.length > 0 ? [`These fail on the base too, so you need not fix them: ${excused.join(", ")}.`] : []),
    `Fix the cause, or merge the base branch if it has the fix, then commit and push. Do not weaken or delete a test to pass: the person is shown the tests that you change. ${returnsLeft > 1 ? `You have ${returnsLeft} more tries` : "This is your last try"} before the run fails. End with your whole answer, because it replaces the one that you just gave.`,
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

/** Examines the tip of each branch, and again if a command in the background has pushed in the meantime. */
async function examineTips(context: RunContext, workspace: Workspace, signal: AbortSignal): Promise<Examined[]> {
  const results = new Map<RunCheckout, Examined>();
  for (let pass = 0; ; pass++) {
    let hasMoved = false;
    for (const checkout of workspace.checkouts) {
      const { mirror } = checkout;
      await fetchChildrensPushes(context, context.run.id, mirror);
      const head = await pushedHeadOf(mirror);
      if (!head) results.delete(checkout);
      if (!head || head === results.get(checkout)?.commit) continue;
      if (pass === MAX_PASSES)
        throw new AppError("conflict", `${mirror.branch} kept moving, so its newest commit has not been checked.`);
      hasMoved = true;
      // A person may have pushed since an earlier run's evidence was written.
      await markEvidenceStale(context, context.run.threadId, mirror.repo.name, head);
      results.set(checkout, await examine(context, checkout, head, signal));
    }
    if (!hasMoved) return [...results.values()];
  }
}

/**
 * Examines what a writing run has pushed to each repo, and records it. Returns nothing if the run may succeed. The
 * record counts the failures, so a restart gives the model no more tries.
 */
export async function checkPushedWork(context: RunContext, signal: AbortSignal): Promise<CheckFailure | undefined> {
  const { db, run, attempt, workspace, limits } = context;
  if (!workspace || run.preset.identity !== "write") return undefined;
  const results = await examineTips(context, workspace, signal);
  signal.throwIfAborted();
  if (results.length > 0) await attempt.record(...results.map((result) => ({ ...result, type: "examined" as const })));
  const failed = results.filter(hasFailures);
  if (failed.length === 0) return undefined;

  // An attached run is checked when its terminal has left, so there is no model to return failures to.
  const returned = (await findLatestEvent(db, run.id, "checks_returned"))?.count ?? 0;
  if (returned >= MAX_RETURNS || !limits.hasRoom || run.kind === "attached") return { error: errorOf(failed) };
  signal.throwIfAborted();
  attempt.record({ type: "checks_returned", count: returned + 1 });
  return { feedback: feedbackOn(failed, MAX_RETURNS - returned) };
}
