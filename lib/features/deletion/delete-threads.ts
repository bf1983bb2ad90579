import { newId } from "#core/ids.ts";
import { THREAD } from "#features/memory/caller.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Prisma } from "#platform/db/generated/client.ts";

/** Deletes agents' messages, and the contact requests that quote them. */
export async function deleteAgentMessages(tx: DbClient, where: Prisma.AgentMessageWhereInput): Promise<void> {
  const messages = await tx.agentMessage.findMany({ where, select: { conversationId: true } });
  const conversationId = { in: [...new Set(messages.map((message) => message.conversationId))] };
  await tx.proposal.updateMany({ where: { kind: "contact", conversationId }, data: { text: "(deleted)" } });
  await tx.agentMessage.deleteMany({ where });
}

/** Deletes threads with all that they stored. The caller holds their locks, and has checked that no run is live. */
export async function deleteThreads(tx: DbClient, ids: string[]): Promise<void> {
  await tx.$executeRaw`DELETE FROM attachments WHERE id IN (
    SELECT jsonb_array_elements(data->'attachments')->>'id'
    FROM (SELECT "runId", type, data FROM events UNION ALL SELECT "runId", type, data FROM inherited_events) AS events
    JOIN runs ON runs.id = "runId" WHERE "threadId" = ANY(${ids}) AND type = 'message')`;
  // These rows list the messages that the model has seen, which must not carry over to a new thread in the same place.
  await tx.slackThread.deleteMany({ where: { threadId: { in: ids } } });
  await tx.chatCommand.deleteMany({ where: { chat: { in: ids } } });
  // A comparison repeats its request, so it goes with its last trial.
  const inThreads = { run: { threadId: { in: ids } } };
  await tx.comparison.deleteMany({ where: { trials: { some: inThreads, every: inThreads } } });
  await tx.thread.deleteMany({ where: { id: { in: ids } } });
}

/** What a deleted run keeps. It is a list of what stays, so that a column that is added later is deleted. */
const FIGURES = {
  id: true,
  parentId: true,
  requesterId: true,
  channelId: true,
  repo: true,
  surface: true,
  kind: true,
  status: true,
  agent: true,
  harness: true,
  harnessScope: true,
  model: true,
  mode: true,
  modelCalls: true,
  inputTokens: true,
  outputTokens: true,
  cacheReadTokens: true,
  cacheWriteTokens: true,
  costUsd: true,
  costIsFloor: true,
  estimatedUsd: true,
  usedFallback: true,
  createdAt: true,
  startedAt: true,
  endedAt: true,
} as const;

/**
 * Deletes a thread, and stores its runs again with nothing but their figures, so that costs, metrics and daily limits
 * do not change. They go in a thread of their own, which frees the id. Returns the runs' ids.
 */
export async function deleteThreadKeepingFigures(tx: DbClient, id: string): Promise<string[]> {
  const { repo, channelId, updatedAt } = await tx.thread.findUniqueOrThrow({ where: { id } });
  const runs = await tx.run.findMany({ where: { threadId: id }, select: FIGURES, orderBy: { createdAt: "asc" } });
  // The spend of a run that used a fallback is split by model from these events, which hold no text.
  const calls = await tx.event.findMany({ where: { run: { threadId: id, usedFallback: true }, type: "model_call" } });

  await deleteAgentMessages(tx, { agent: THREAD + id });
  await tx.delivery.deleteMany({ where: { agent: THREAD + id } });
  await deleteThreads(tx, [id]);

  const { id: threadId } = await tx.thread.create({ data: { id: newId("thr"), repo, channelId, updatedAt } });
  const emptied = { threadId, history: threadId, request: "", preset: {}, deleted: true };
  await tx.run.createMany({ data: runs.map((run) => ({ ...run, ...emptied })) });
  await tx.event.createMany({ data: calls.map((call) => ({ ...call, data: call.data ?? {} })) });
  return runs.map((run) => run.id);
}

/** Locks a thread, so that no run starts in it. Returns false if it does not exist. */
export async function lockThreadRow(tx: DbClient, id: string): Promise<boolean> {
  return (await tx.$executeRaw`SELECT 1 FROM threads WHERE id = ${id} FOR UPDATE`) > 0;
}
