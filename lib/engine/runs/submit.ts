// Where every request comes in. lifecycle.ts describes the rest of its path.

import type { Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { type NewEvent, note } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import { toStorableText } from "#core/input.ts";
import { keyOfOrigin } from "#core/origin.ts";
import { programNameForUsers } from "#core/program.ts";
import { fetchEarly } from "#machine/git/early-fetch.ts";
import { markReposHeld } from "#machine/git/held-repos.ts";
import { ensureChannel } from "#platform/access/channels.ts";
import { requireControl } from "#platform/access/visibility.ts";
import { getAgent } from "#platform/config/agents.ts";
import { lockRun } from "#platform/db/run-row.ts";
import { type Transaction, transaction } from "#platform/db/transaction.ts";
import { appendIn } from "#platform/record/append.ts";
import { prepareAttachments, storeAttachments } from "#platform/record/attachments.ts";
import { mask } from "#platform/record/mask.ts";
import { requireMayWrite, requireSameAudience } from "./audience.ts";
import { type Choices, checkFollowUp, chooseRunSettings } from "./choose.ts";
import { requestStop, wake } from "./control.ts";
import { moveToRepo, redirects } from "./hand-over.ts";
import { insertRun } from "./insert.ts";
import { keptChoices, withNamed } from "./kept-choices.ts";
import { enqueue, isAbandoned } from "./queue/queue.ts";
import type { RunOptions, RunRequest } from "./request.ts";
import { requireRoomForRun } from "./run-limit.ts";
import { requireOpenTo } from "./sole-author.ts";
import { loadThread, NEWEST_FIRST, type ThreadState } from "./thread.ts";
import { branchOfThread, claimBranch } from "./thread-branch.ts";
import { checkFollowUpRepos, chooseRepos, type RepoChoices, storeRepoChoices } from "./thread-repos.ts";
import { getVisibleRun, type RunRow } from "./view.ts";
import { replyToWait } from "./waiting/reply.ts";

export interface Submitted {
  run: RunRow;
  /** True if the thread had a live run, and the message went to it. */
  steered: boolean;
  /** The id of the `message` event. */
  messageId: string;
}

interface Submission {
  request: RunRequest;
  options: RunOptions;
}

/** Rolls back a request's transaction when another request, or the run's end, got there first. */
class LostRace extends Error {}

/** Takes a request, as a new run or as the next turn of the thread's live run. Once this resolves, it cannot be lost. */
export async function submit(context: Context, request: RunRequest, options: RunOptions = {}): Promise<Submitted> {
  return submitPrepared(context, { ...request, attachments: await prepareAttachments(request.attachments) }, options);
}

async function submitPrepared(context: Context, request: RunRequest, options: RunOptions): Promise<Submitted> {
  const earlier = request.idempotencyKey && (await findSubmitted(context, request.idempotencyKey));
  if (earlier) return earlier;
  const thread = await loadThread(context, request, options);
  const moved = await moveToRepo(context, thread, request, options);
  if (moved) return submitPrepared(context, moved.request, moved.options);
  try {
    if (thread.live && !options.ticket && (await redirects(context, thread.live, request)))
      return await redirect(context, thread, thread.live, { request, options });
    if (thread.live) return await addFollowUp(context, thread.live, { request, options });
    const choices = await chooseRunSettings(context, request, options, thread);
    const place = { ...options, threadId: thread.id, channelId: thread.channel?.id, repo: choices.repo };
    const repos = await chooseRepos(context, request, place);
    return await transaction(context, (tx) => startRun(context, tx, thread, { request, options, choices, repos }));
  } catch (error) {
    if (error instanceof LostRace) return submitPrepared(context, request, options);
    throw error;
  }
}

/** Starts each request in a new thread with no channel, all or none. `first` runs in the same transaction. */
export function submitTogether(
  context: Context,
  plans: readonly (Submission & { choices: Choices })[],
  first: (tx: Transaction) => Promise<unknown>,
): Promise<void> {
  return transaction(context, async (tx) => {
    await first(tx);
    for (const plan of plans) await startRun(context, tx, { id: newId("thr"), channel: null, repo: null }, plan);
  });
}

async function findSubmitted(context: Context, key: string): Promise<Submitted | undefined> {
  const where = { userId_key: { userId: context.actor.id, key } };
  const found = await context.db.idempotencyKey.findUnique({ where });
  if (!found) return undefined;
  return { run: await getVisibleRun(context, found.runId), steered: found.steered, messageId: found.messageId };
}

async function startRun(
  context: Context,
  tx: Transaction,
  thread: ThreadState,
  submission: Submission & { choices: Choices; repos?: RepoChoices },
): Promise<Submitted> {
  const { request, options, choices, repos } = submission;
  const { parentId, ref, ticket, audience } = options;
  if (parentId) await requireNotStopping(tx, parentId);
  await lockThread(tx, thread, choices.repo);
  if (!parentId) await requireRoomForRun(tx, context.actor);
  if ((request.thread ?? options.origin) && !parentId) await requireNoNewerRun(tx, thread);
  if (repos) await storeRepoChoices(tx, thread.id, repos);
  if (parentId && choices.repo && choices.repo !== thread.repo) await markReposHeld(tx, thread.id, [choices.repo]);
  if (options.existingBranch || (choices.preset.identity === "write" && thread.newestRunId))
    await claimBranch(tx, thread.id, context.actor.id, options);

  const id = newId("run");
  if (choices.repo && choices.preset.identity !== "none" && choices.kind !== "workflow")
    fetchEarly(context, id, choices.repo);
  const asked = { text: request.text, isChild: parentId !== undefined, hasExistingBranch: !!options.existingBranch };
  const placement = {
    id,
    threadId: thread.id,
    channelId: thread.channel?.id,
    history: options.history ?? (parentId ? id : (thread.history ?? thread.id)),
    branch: choices.preset.identity === "none" ? null : await branchOfThread(context, tx, thread, asked),
    requesterId: context.actor.id,
    surface: context.surface,
    request: mask(toStorableText(request.text)),
    parentId,
    ref,
    ticket,
    audience,
  };
  const message = await toMessage(context, tx, submission);
  // An attached run waits for what is typed in its terminal, so its text is only a title.
  const run = await insertRun(context, tx, placement, choices, [ticket ? note(request.text) : message]);
  for (const hook of context.hooks.created) await hook(context, tx, run, options);
  return accept(context, tx, submission, { run, steered: false, messageId: message.id });
}

async function addFollowUp(context: Context, run: RunRow, submission: Submission): Promise<Submitted> {
  const { request, options } = submission;
  if (options.ticket)
    throw new AppError(
      "conflict",
      `This thread has a live run. Attach when it has ended, or stop it with \`${programNameForUsers(context)} runs stop ${run.id}\`.`,
    );
  requireSameAudience(run, options.audience ?? "thread");
  requireControl(context.actor, run, "steer");
  const agent = options.audience === "forge" ? request.agent : undefined;
  if (agent && getAgent(context.config.current.agents, agent).identity === "write") requireMayWrite(run);
  const unchanged = await checkFollowUp(context, request, run);
  await checkFollowUpRepos(context, request, options, run);
  return transaction(context, async (tx) => {
    if (!(await lockRun(tx, run.id))) throw new LostRace();
    await requireOpenTo(tx, context.actor, run);
    const background = options.followUpContext ?? options.context;
    const message = { ...(await toMessage(context, tx, submission)), context: background, agent };
    // An answer is only text, so a message that brings more is also passed on as a follow-up.
    const bringsMore = Boolean(request.attachments?.length || (options.context && !options.followUpContext));
    // A repeated alert or a push comes in a person's name, but nobody has read the question.
    const isAnswer = !options.automatic && (await replyToWait(context, tx, run, request.text));
    const isFollowUp = !isAnswer || bringsMore;
    const events = isFollowUp ? [message, ...(unchanged ? [note(unchanged)] : [])] : [];
    if (!(await appendIn(tx, run.id, { events }))) throw new LostRace();
    if (request.model ?? request.effort ?? request.mode) {
      const where = { id: run.id };
      const kept = keptChoices(await tx.run.findUniqueOrThrow({ where }));
      await tx.run.update({ where, data: { keptChoices: withNamed(kept, request, context.actor) } });
    }
    if (isAbandoned(context, run)) await enqueue(context, tx, run.id);
    await wake(context, tx, run);
    return accept(context, tx, submission, { run, steered: true, messageId: message.id });
  });
}

/** Stops the live run. The message then starts the thread's next run, with the agent and repo that it names. */
async function redirect(
  context: Context,
  thread: ThreadState,
  run: RunRow,
  submission: Submission,
): Promise<Submitted> {
  const { agent, repo, keptChoices } = await chooseRunSettings(context, submission.request, submission.options, thread);
  return transaction(context, async (tx) => {
    if (!(await requestStop(context, tx, run.id, { mode: "hard", by: context.actor.name }))) throw new LostRace();
    const message = { ...(await toMessage(context, tx, submission)), agent, repo: repo ?? undefined };
    await appendIn(tx, run.id, { events: [message] });
    await tx.run.update({ where: { id: run.id }, data: { keptChoices } });
    return accept(context, tx, submission, { run, steered: true, messageId: message.id });
  });
}

async function toMessage(
  { actor }: Context,
  tx: Transaction,
  { request, options }: Submission,
): Promise<NewEvent<"message">> {
  const attachments = await storeAttachments(tx, request.attachments);
  const { text } = request;
  return { type: "message", id: newId("msg"), author: actor.name, text, context: options.context, attachments };
}

/** Stores the request's idempotency key, and whatever the caller wants in the same transaction. */
async function accept(
  { actor }: Context,
  tx: Transaction,
  { request, options }: Submission,
  submitted: Submitted,
): Promise<Submitted> {
  const { run, steered, messageId } = submitted;
  if (request.idempotencyKey) {
    const data = { userId: actor.id, key: request.idempotencyKey, runId: run.id, messageId, steered };
    if ((await tx.idempotencyKey.createMany({ data, skipDuplicates: true })).count === 0) throw new LostRace();
  }
  await options.inTransaction?.(tx, run.id, messageId);
  return submitted;
}

/** With the parent locked, a stop either sees the new child or keeps it from starting. */
async function requireNotStopping(tx: Transaction, parentId: string): Promise<void> {
  const parent = await lockRun(tx, parentId);
  if (!parent || parent.stop) throw new AppError("conflict", `${parentId} is stopping, so it starts no more runs.`);
}

/** Creates the thread if it is new, and locks its row, so that two requests cannot both find it idle. */
async function lockThread(
  tx: Transaction,
  { id, channel, newOrigin }: ThreadState,
  repo: string | null,
): Promise<void> {
  const channelId = channel?.id ?? null;
  if (channel) await ensureChannel(tx, channel);
  if (newOrigin) {
    const data = { id, channelId, origin: newOrigin, originKey: keyOfOrigin(newOrigin) };
    if ((await tx.thread.createMany({ data, skipDuplicates: true })).count === 0) throw new LostRace();
  }
  await tx.$executeRaw`
    INSERT INTO threads (id, "channelId", repo, "updatedAt") VALUES (${id}, ${channelId}, ${repo}, now())
    ON CONFLICT (id) DO UPDATE SET repo = coalesce(threads.repo, excluded.repo), "updatedAt" = now()`;
}

async function requireNoNewerRun(tx: Transaction, { id, newestRunId }: ThreadState): Promise<void> {
  const newest = await tx.run.findFirst({
    where: { threadId: id, parentId: null },
    orderBy: NEWEST_FIRST,
    select: { id: true },
  });
  if (newest && newest.id !== newestRunId) throw new LostRace();
}
