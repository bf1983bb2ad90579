import { isAbsolute } from "node:path";
import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { DEMO_MODEL, HARNESSES } from "#core/constants.ts";
import { AppError } from "#core/errors.ts";
import { lines, type Text } from "#core/text.ts";
import { keptChoices } from "#engine/runs/kept-choices.ts";
import { originOf } from "#engine/runs/origin.ts";
import { type RunOptions, requestSchema, runId } from "#engine/runs/request.ts";
import { submit } from "#engine/runs/submit.ts";
import { getVisibleRun, outcomeText, type RunRow, type RunView, runText, toView } from "#engine/runs/view.ts";
import { closingSummary, hasFailed, showProgress } from "#features/chat/watch.ts";
import { pinnedEvents } from "#features/review/events.ts";
import { markReposHeld } from "#machine/git/held-repos.ts";
import { findCalls } from "#machine/history/changes.ts";
import { stepNumber } from "#machine/history/diff-command.ts";
import { copyHistory, statesAfter } from "#machine/history/fork.ts";
import { requireRepo } from "#platform/access/repo-rights.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { modeOf, presetOf } from "#platform/db/run-row.ts";
import { appendIn } from "#platform/record/append.ts";
import { findLatestEvent } from "#platform/record/read.ts";
import { readConversation, storeConversation } from "./conversation.ts";
import { effectsAfter } from "./effects.ts";

const input = z.strictObject({
  id: runId,
  step: stepNumber.describe("The call to go on from: the `seq` of its `tool_call` event"),
  text: requestSchema.shape.text.describe("What to do from there"),
  harness: z.enum(HARNESSES).optional().describe("By default, the run's own"),
  model: requestSchema.shape.model.describe("By default, the run's own"),
  idempotencyKey: requestSchema.shape.idempotencyKey,
  wait: z.boolean().default(false).describe("Answer when the run has ended"),
});

const bullets = (items: readonly string[]): string[] => items.map((item) => `- ${item}`);

function background(effects: readonly string[], { hasNewCheckout }: { hasNewCheckout: boolean }): string {
  const files = hasNewCheckout ? " The checkout is as that run found it, without any file that its calls wrote." : "";
  const fork = `This is a new thread, forked from the conversation above just after its last tool call.${files}`;
  if (effects.length === 0) return fork;
  const later =
    "The original went on to do or try the things below, and they have not been undone. Its pushes and pull requests are for its own branch, not yours.";
  return [`${fork} ${later}`, ...bullets(effects)].join("\n");
}

/** Gives the fork the original's branches to build on, and the other repos that it had at that time. */
async function copyRepos(
  context: Context,
  tx: DbClient,
  from: RunRow,
  { threadId, at, hasEffects }: { threadId: string; at: Date; hasEffects: boolean },
): Promise<void> {
  const { otherRepos, ...thread } = await tx.thread.findUniqueOrThrow({
    where: { id: from.threadId },
    include: { otherRepos: true },
  });
  const isInMain = from.repo === thread.repo;
  const { base, defaultBranch } = otherRepos.find(({ repo }) => repo === from.repo) ?? thread;
  if (from.repo) await tx.thread.update({ where: { id: threadId }, data: { base, defaultBranch } });
  // A child in another repo was asked by a model that had seen the main one, so the fork's readers need that too.
  const main = isInMain || !thread.repo ? [] : [{ threadId, repo: thread.repo, hasCheckout: false }];
  const others = otherRepos
    .filter(({ repo, createdAt }) => repo !== from.repo && createdAt <= at)
    .map((other) => ({ ...other, threadId, branch: null, hasCheckout: other.hasCheckout && isInMain }));
  for (const { repo } of others) requireRepo(context.actor, repo, "read", from.channelId);
  await tx.threadRepo.createMany({ data: [...main, ...others] });
  // The list of later effects can quote a repo that was added after the step.
  if (hasEffects)
    await markReposHeld(
      tx,
      threadId,
      otherRepos.map(({ repo }) => repo),
    );
}

export async function startFork(
  context: Context,
  { id, step, harness, ...request }: z.input<typeof input>,
): Promise<RunRow> {
  const { db, actor } = context;
  const from = await getVisibleRun(context, id);
  const isOwn = from.requesterId === actor.id;
  const local = actor.local || (actor.admin && isOwn);
  if (isAbsolute(from.repo ?? "") && !local)
    throw new AppError("forbidden", "Its repo is a folder on the server, so only the admin who asked may fork it.");

  const calls = await findCalls(db, id, step);
  const conversation = await readConversation(context, from, calls[0]);
  const lastSeq = calls.at(-1)?.seq ?? step;
  const writes = presetOf(from).identity === "write";
  const states = writes ? await statesAfter(db, from, lastSeq) : [];
  const [effects, origin, pinned, checkedOut] = await Promise.all([
    effectsAfter(context, from, lastSeq),
    originOf(db, from.threadId),
    findLatestEvent(db, id, "review_pinned"),
    findLatestEvent(db, id, "workspace"),
  ]);

  const options: RunOptions = {
    context: background(effects, { hasNewCheckout: !writes && from.repo !== null }),
    // A reading run keeps no files, so its fork starts with the same commit and the same uncommitted work.
    ref: writes ? undefined : checkedOut?.head,
    harness: { value: harness ?? from.harness, scope: "request" },
    copied: {
      model: from.model === DEMO_MODEL ? undefined : from.model,
      effort: from.effort ?? undefined,
      // The permission mode is each person's own choice.
      mode: isOwn ? modeOf(from) : undefined,
    },
    kept: keptChoices(from),
    async inTransaction(tx, runId) {
      const { threadId, history } = await tx.run.findUniqueOrThrow({ where: { id: runId } });
      // With the origin, text from outside the team gets the same limits as before.
      if (origin) await tx.thread.update({ where: { id: threadId }, data: { origin } });
      await copyRepos(context, tx, from, { threadId, at: conversation.at, hasEffects: effects.length > 0 });
      const work = !writes && (await tx.startingWork.findUnique({ where: { threadId: from.threadId } }));
      if (work && work.commit === checkedOut?.head) await tx.startingWork.create({ data: { ...work, threadId } });
      await storeConversation(tx, runId, conversation);
      for (const state of states) {
        const isMain = state.workspace === from.history;
        const where = { threadId, repo: state.repo, hasCheckout: true };
        if (!isMain && !(await tx.threadRepo.count({ where }))) continue;
        const workspace = history + state.workspace.slice(from.history.length);
        await copyHistory(tx, state, { workspace, threadId, runId });
      }
      const events = [
        { type: "forked", run: id, call: step, effects } as const,
        ...(pinned ? pinnedEvents(pinned) : []),
      ];
      await appendIn(tx, runId, { events });
    },
  };
  const place = { agent: from.agent, repo: from.repo ?? undefined, channel: from.channelId ?? undefined };
  return (await submit({ ...context, actor: { ...actor, local } }, { ...request, ...place }, options)).run;
}

const notUndone = (effects: readonly string[]): string[] =>
  effects.length > 0 ? ["The fork does not undo what the original did after that step:", ...bullets(effects)] : [];

export const forkRun = command({
  name: "runs.fork",
  summary: "Start a new thread with the files and conversation as they were just after a call",
  input,
  positional: ["id", "text"],
  stdin: "text",
  startsRuns: true,
  async run(context, fields): Promise<RunView & { effects: string[] }> {
    const run = await startFork(context, fields);
    const { effects = [] } = (await findLatestEvent(context.db, run.id, "forked")) ?? {};
    if (!fields.wait) return { ...toView(context, run), effects };
    await showProgress(context, toView(context, run), run.endedAt ? run.lastSeq - 1 : 0);
    return { ...toView(context, await getVisibleRun(context, run.id)), effects };
  },
  text: (run): Text =>
    run.endedAt ? outcomeText(run) || "The run was stopped." : lines([runText(run), ...notUndone(run.effects)]),
  markdown: (run) => (run.endedAt ? outcomeText(run) : undefined),
  footer: (run, program) =>
    run.endedAt ? lines([closingSummary(run, program), ...notUndone(run.effects)]) : undefined,
  failed: (run) => hasFailed(run),
});

export const previewFork = command({
  name: "dashboard.fork",
  summary: "Describe the step that a fork would start from",
  internal: true,
  input: input.pick({ id: true, step: true }),
  async run(context, { id, step }) {
    const run = await getVisibleRun(context, id);
    const calls = await findCalls(context.db, id, step);
    return { call: calls[0], effects: await effectsAfter(context, run, calls.at(-1)?.seq ?? step) };
  },
});
