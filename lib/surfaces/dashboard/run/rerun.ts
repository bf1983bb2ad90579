import { isAbsolute } from "node:path";
import { z } from "zod";
import { type Actor, command } from "#core/command.ts";
import { DEMO_MODEL, HARNESSES } from "#core/constants.ts";
import { AppError } from "#core/errors.ts";
import { ofType } from "#core/events.ts";
import { parseInput } from "#core/input.ts";
import { keptChoices } from "#engine/runs/kept-choices.ts";
import { originOf } from "#engine/runs/origin.ts";
import { type RunOptions, requestSchema, runId } from "#engine/runs/request.ts";
import { submit } from "#engine/runs/submit.ts";
import { repoFieldsOf } from "#engine/runs/thread-repos.ts";
import type { RunRow } from "#engine/runs/view.ts";
import { startFork } from "#features/forks/fork.ts";
import { pinnedEvents } from "#features/review/events.ts";
import { modeOf } from "#platform/db/run-row.ts";
import { appendIn } from "#platform/record/append.ts";
import { loadImages } from "#platform/record/attachments.ts";
import { findLatestEvent, readEvents } from "#platform/record/read.ts";
import { openRun } from "./reader.ts";

/** A repo path can be given only at the server's terminal, so only the admin who gave it may rerun with it. */
const mayNamePath = (run: RunRow, actor: Actor): boolean => actor.admin && run.requesterId === actor.id;

export function rerunBlocker(run: RunRow, actor: Actor): string | undefined {
  const { model, parentId, repo, kind } = run;
  if (model === DEMO_MODEL) return "The scripted demo model plays only on the first start.";
  if (kind === "attached") return "This run was a conversation in a terminal, and has no one request.";
  if (isAbsolute(repo ?? "") && !mayNamePath(run, actor))
    return "Its repo is a folder on the server, which only the admin who asked may name again.";
  return parentId ? "This run is a part of another. Run that one again." : undefined;
}

export const runAgain = command({
  name: "dashboard.again",
  summary: "Ask for the same again, in a new thread, on that harness",
  internal: true,
  input: z.strictObject({ id: runId, harness: z.enum(HARNESSES), idempotencyKey: requestSchema.shape.idempotencyKey }),
  async run(context, { id, harness, idempotencyKey }) {
    const { run, own } = await openRun(context, id);
    const obstacle = rerunBlocker(run, context.actor);
    if (obstacle) throw new AppError("invalid", obstacle);
    // A fork's request makes no sense without the files and the conversation that it started from.
    const forked = await findLatestEvent(context.db, id, "forked");
    if (forked) {
      const again = { id: forked.run, step: forked.call, text: run.request, model: run.model, harness, idempotencyKey };
      return { id: (await startFork(context, again)).id };
    }

    const [message] = ofType(await readEvents(context.db, id, { limit: 1, own }), "message");
    const images = await loadImages(context.db, message?.attachments);
    const request = parseInput(requestSchema, {
      text: run.request,
      idempotencyKey,
      agent: run.agent,
      repo: run.repo ?? undefined,
      ...(run.repo && (await repoFieldsOf(context.db, run.threadId))),
      channel: run.channelId ?? undefined,
      attachments: images.map((image, index) => ({ ...image, name: message?.attachments?.[index]?.name })),
    });
    // A review may have taken its subject from its thread, which the new thread cannot do.
    const pinned = await findLatestEvent(context.db, id, "review_pinned");
    // Copy the origin, so that text from outside gets the same limits again. The new thread has no key, so later
    // requests from that origin do not join it.
    const origin = await originOf(context.db, run.threadId);
    const work = await context.db.startingWork.findUnique({ where: { threadId: run.threadId } });
    const options: RunOptions = {
      async inTransaction(tx, runId) {
        if (pinned) await appendIn(tx, runId, { events: pinnedEvents(pinned) });
        if (work) {
          const { threadId } = await tx.run.findUniqueOrThrow({ where: { id: runId } });
          await tx.startingWork.create({ data: { ...work, threadId } });
        }
        if (origin) await tx.run.update({ where: { id: runId }, data: { thread: { update: { origin } } } });
      },
      context: message?.context,
      ref: run.ref ?? undefined,
      harness: { value: harness, scope: "request" },
      // The permission mode is each user's own choice, so it is copied only for the original requester.
      copied: {
        model: run.model,
        effort: run.effort ?? undefined,
        mode: own ? modeOf(run) : undefined,
      },
      kept: keptChoices(run),
    };
    const actor = { ...context.actor, local: mayNamePath(run, context.actor) };
    return { id: (await submit({ ...context, actor }, request, options)).run.id };
  },
});
