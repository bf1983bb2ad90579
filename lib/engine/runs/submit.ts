import type { Context } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import { type NewEvent, note, warning } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import { storable } from "#core/input.ts";
import { keyOfOrigin, type Origin } from "#core/origin.ts";
import { keepChannel } from "#platform/access/channels.ts";
import { requireControl } from "#platform/access/visibility.ts";
import type { Tx } from "#platform/db/driver.ts";
import type { IdempotencyKey } from "#platform/db/generated/client.ts";
import { appendIn } from "#platform/record/append.ts";
import { storeAttachments } from "#platform/record/attachments.ts";
import { mask } from "#platform/record/mask.ts";
import { announce } from "#platform/record/topics.ts";
import { requireSameAudience } from "./audience.ts";
import { type Choices, checkFollowUp, choose } from "./choose.ts";
import { keptChoices, withNamed } from "./kept-choices.ts";
import { isAbandoned } from "./lone-worker.ts";
import { enqueue, nudgeWorkers } from "./queue.ts";
import type { RunOptions, RunRequest } from "./request.ts";
import { wake } from "./steer.ts";
import { loadThread, NEWEST, type ThreadState } from "./thread.ts";
import { branchOfThread } from "./thread-branch.ts";
import { getVisibleRun, type RunRow, withNames } from "./view.ts";

export interface Submitted {
  run: RunRow;
  /** The thread had a live run, and the text went to it. */
  steered: boolean;
  /** The id of its `message` event. */
  messageId: string;
}

/** Rolls back a request's transaction when another request, or the run's end, got there first. */
class LostRace extends Error {}

async function addMessage(
  tx: Tx,
  { actor }: Context,
  { runId, messageId, steered }: Omit<IdempotencyKey, "userId" | "key">,
  request: RunRequest,
  options: RunOptions,
  notes: NewEvent[],
): Promise<void> {
  if (request.idempotencyKey) {
    const data = { userId: actor.id, key: request.idempotencyKey, runId, messageId, steered };
    if ((await tx.idempotencyKey.createMany({ data, skipDuplicates: true })).count === 0) throw new LostRace();
  }
  const attachments = await storeAttachments(tx, request.attachments ?? []);
  const message = {
    type: "message" as const,
    id: messageId,
    author: actor.name,
    text: request.text,
    context: options.context,
    attachments,
  };
  const added = await appendIn(tx, runId, {
    events: [options.ticket ? note(request.text) : message, ...notes],
  });
  if (!added) throw new LostRace();
  await options.alongside?.(tx, runId);
}

/** This takes the parent's row lock, so a stop either sees the new child or keeps it from starting. */
async function requireGoing(tx: Tx, parentId: string): Promise<void> {
  const going = await tx.$queryRaw<
    unknown[]
  >`SELECT 1 FROM runs WHERE id = ${parentId} AND "endedAt" IS NULL AND stop IS NULL FOR UPDATE`;
  if (going.length === 0) throw new Fault("conflict", `${parentId} is stopping, so it starts no more runs.`);
}

async function createWithOrigin(tx: Tx, { id, channel }: ThreadState, origin: Origin): Promise<void> {
  const data = { id, channelId: channel?.id, origin, originKey: keyOfOrigin(origin) };
  if ((await tx.thread.createMany({ data, skipDuplicates: true })).count === 0) throw new LostRace();
}

async function createRun(
  tx: Tx,
  context: Context,
  thread: ThreadState,
  { warnings, ...choices }: Choices,
  messageId: string,
  request: RunRequest,
  options: RunOptions,
): Promise<RunRow> {
  const { parentId, ref, ticket } = options;
  const channelId = thread.channel?.id ?? null;
  if (parentId) await requireGoing(tx, parentId);
  if (thread.channel) await keepChannel(tx, thread.channel);
  if (thread.newOrigin) await createWithOrigin(tx, thread, thread.newOrigin);
  // This takes the thread's row lock, so two requests cannot both find it idle.
  await tx.$executeRaw`INSERT INTO threads (id, "channelId", repo, "updatedAt") VALUES (${thread.id}, ${channelId}, ${choices.repo}, now())
      ON CONFLICT (id) DO UPDATE SET repo = coalesce(threads.repo, excluded.repo), "updatedAt" = now()`;
  const where = { threadId: thread.id, parentId: null };
  const isShared = (request.thread ?? options.origin) && !parentId;
  const newest = isShared ? await tx.run.findFirst({ where, orderBy: NEWEST, select: { id: true } }) : null;
  if (newest && newest.id !== thread.newestRunId) throw new LostRace();

  const id = newId("run");
  const asked = { text: request.text, isChild: parentId !== undefined };
  const branch = choices.preset.identity === "none" ? null : await branchOfThread(context, tx, thread, asked);
  const row = await tx.run.create({
    data: {
      id,
      ...choices,
      threadId: thread.id,
      channelId,
      parentId,
      ref,
      ticket,
      requesterId: context.actor.id,
      surface: context.surface,
      audience: options.audience,
      request: mask(storable(request.text)),
      history: options.history ?? (parentId ? id : (thread.history ?? thread.id)),
      branch,
    },
    include: withNames,
  });
  await addMessage(tx, context, { runId: id, messageId, steered: false }, request, options, warnings.map(warning));
  await enqueue(context, tx, id, parentId ? undefined : context.actor.id);
  return row;
}

async function addFollowUp(
  context: Context,
  live: RunRow,
  request: RunRequest,
  options: RunOptions,
): Promise<Submitted> {
  if (options.ticket)
    throw new Fault(
      "conflict",
      `This thread has a live run. Attach when it has ended, or stop it with \`switchboard runs stop ${live.id}\`.`,
    );
  requireSameAudience(live, options.audience ?? "thread");
  requireControl(context.actor, live, "steer");
  const unchanged = await checkFollowUp(context, request, live);
  const adopts = isAbandoned(context, live);
  const messageId = newId("msg");
  const afterwards = await context.db.$transaction(async (tx) => {
    const where = { id: live.id };
    const notes = unchanged ? [note(unchanged)] : [];
    await addMessage(tx, context, { runId: live.id, messageId, steered: true }, request, options, notes);
    if (request.model ?? request.effort ?? request.mode) {
      const kept = keptChoices(await tx.run.findUniqueOrThrow({ where }));
      await tx.run.update({ where, data: { keptChoices: withNamed(kept, request, context.actor) } });
    }
    if (adopts) await enqueue(context, tx, live.id);
    return wake(context, tx, live);
  });
  afterwards();
  if (adopts) nudgeWorkers(context, live.id);
  return { run: live, steered: true, messageId };
}

async function startRun(
  context: Context,
  thread: ThreadState,
  request: RunRequest,
  options: RunOptions,
): Promise<Submitted> {
  const choices = await choose(context, request, options, thread);
  const messageId = newId("msg");
  const run = await context.db.$transaction((tx) =>
    createRun(tx, context, thread, choices, messageId, request, options),
  );
  nudgeWorkers(context, run.id);
  announce(context.bus, run.id);
  return { run, steered: false, messageId };
}

async function findSubmitted(context: Context, key: string): Promise<Submitted | undefined> {
  const found = await context.db.idempotencyKey.findUnique({
    where: { userId_key: { userId: context.actor.id, key } },
  });
  if (!found) return undefined;
  return { run: await getVisibleRun(context, found.runId), steered: found.steered, messageId: found.messageId };
}

/** Takes a request: a new run, or the next turn of the thread's live one. Once this resolves it cannot be lost. */
export async function submit(context: Context, request: RunRequest, options: RunOptions = {}): Promise<Submitted> {
  const earlier = request.idempotencyKey && (await findSubmitted(context, request.idempotencyKey));
  if (earlier) return earlier;
  const thread = await loadThread(context, request, options);
  try {
    return await (thread.live
      ? addFollowUp(context, thread.live, request, options)
      : startRun(context, thread, request, options));
  } catch (error) {
    if (error instanceof LostRace) return submit(context, request, options);
    throw error;
  }
}

/** Starts each request in a new thread with no channel: all of them, or none. `first` runs in the same transaction. */
export async function submitTogether(
  context: Context,
  plans: readonly { request: RunRequest; options: RunOptions; choices: Choices }[],
  first: (tx: Tx) => Promise<unknown>,
): Promise<void> {
  const runs = await context.db.$transaction(async (tx) => {
    await first(tx);
    const created = [];
    for (const { request, options, choices } of plans) {
      const thread = { id: newId("thr"), channel: null, repo: null };
      created.push(await createRun(tx, context, thread, choices, newId("msg"), request, options));
    }
    return created;
  });
  for (const { id } of runs) {
    nudgeWorkers(context, id);
    announce(context.bus, id);
  }
}
