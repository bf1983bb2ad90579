import { DEMO_MODEL } from "#core/constants.ts";
import { type AppError, isAppError } from "#core/errors.ts";
import { ofType, type RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { loadActor } from "#platform/access/users.ts";
import { loadLayers } from "#platform/config/layers.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { presetOf } from "#platform/db/run-row.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { findLatestEvent } from "#platform/record/read.ts";
import { type Choices, chooseInRepo } from "./choose.ts";
import { insertRun } from "./insert.ts";
import { keptChoices } from "./kept-choices.ts";
import type { RunOptions } from "./request.ts";
import { branchOfThread } from "./thread-branch.ts";

export function undelivered(events: readonly RunEvent[]): RunEvent<"message">[] {
  const delivered = new Set(ofType(events, "delivered").map(({ id }) => id));
  return ofType(events, "message").filter(({ id }) => !delivered.has(id));
}

/**
 * Returns the follow-ups that an ending run never delivered. Those sent before a stop are only `kept` in the thread's
 * history, because whoever stopped the run wants no new one. Later ones are `owed` a new run.
 */
export function unseenFollowUps(
  events: readonly RunEvent[],
  hasRequest: boolean,
): Record<"kept" | "owed", RunEvent<"message">[]> {
  const [request] = hasRequest ? ofType(events, "message") : [];
  const stoppedAt = ofType(events, "stop_requested").at(-1)?.seq ?? 0;
  const left = undelivered(events).filter((message) => message.author && message !== request);
  return { kept: left.filter(({ seq }) => seq < stoppedAt), owed: left.filter(({ seq }) => seq > stoppedAt) };
}

/** Returns the id of the run that took over a message, if this run ended before delivering it or handed it over. */
export async function findSuccessorOf(
  db: DbClient,
  run: Pick<Run, "id" | "threadId">,
  messageId: string,
): Promise<string | undefined> {
  const copies = await db.event.findMany({
    where: { run: { threadId: run.threadId }, type: "message", data: { path: ["id"], equals: messageId } },
    orderBy: { run: { endedAt: { sort: "desc", nulls: "first" } } },
    select: { runId: true },
  });
  // After a hand-over, the message is only in an earlier run.
  if (copies.findIndex(({ runId }) => runId === run.id) > 0) return copies[0]?.runId;
  const handed = await findLatestEvent(db, run.id, "handed_over");
  return handed && (await db.run.findUnique({ where: { id: handed.run }, select: { id: true } }))?.id;
}

/** Returns the last agent that the messages asked for. Among mentions on a forge, one that writes comes first. */
function agentAskedFor(
  { config }: Services,
  { audience }: Run,
  messages: readonly RunEvent<"message">[],
): string | undefined {
  const asked = messages.flatMap(({ agent }) => agent ?? []);
  if (audience !== "forge") return asked.at(-1);
  return asked.findLast((name) => config.current.agents.get(name)?.identity === "write") ?? asked.at(-1);
}

/**
 * Chooses the settings of the run that takes over an ending run's late follow-ups. It has the same agent, model and
 * harness, unless a message asked for another agent. It is a new start, so the requester's grants are checked again.
 * Returns the reason if it may not start.
 */
export async function chooseSuccessor(
  services: Services,
  tx: DbClient,
  runId: string,
  messages: readonly RunEvent<"message">[],
): Promise<Choices | AppError> {
  const from = await tx.run.findUniqueOrThrow({ where: { id: runId }, include: { requester: true, channel: true } });
  const { requester, channel } = from;
  const repo = from.repo ?? messages.findLast((message) => message.repo)?.repo ?? null;
  const layers = await loadLayers(tx, services.config.current, { user: requester, channel });
  const agent = agentAskedFor(services, from, messages);
  const isSameAgent = !agent || agent === from.agent;
  const options: RunOptions = {
    harness: isSameAgent ? { value: from.harness, scope: from.harnessScope } : undefined,
    demo: from.model === DEMO_MODEL,
    automatic: from.surface === "trigger" || messages.some(({ author }) => author !== requester.name),
  };
  const kept = keptChoices(from);
  if (isSameAgent && !kept.model) options.copied = { model: from.model };
  const thread = { channel, repo, agents: [from.agent, presetOf(from).base], kept };
  try {
    const context = { ...services, actor: await loadActor(services, requester, tx), surface: "run" as const };
    return chooseInRepo(context, { agent }, options, thread, { layers, repo });
  } catch (error) {
    if (isAppError(error)) return error;
    throw error;
  }
}

/** Starts the thread's next run, with these messages as its request. */
export async function carryOver(
  services: Services,
  tx: Transaction,
  from: Run,
  { id, choices }: { id: string; choices: Choices },
  messages: readonly RunEvent<"message">[],
): Promise<void> {
  const { threadId, history, requesterId, channelId, surface, audience, ref } = from;
  const request = messages[0]?.text ?? "";
  const channel = channelId ? await tx.channel.findUnique({ where: { id: channelId } }) : null;
  if (choices.repo && !from.repo) await tx.thread.update({ where: { id: threadId }, data: { repo: choices.repo } });
  const branch =
    choices.preset.identity === "none"
      ? null
      : await branchOfThread(
          services,
          tx,
          { id: threadId, channel, repo: choices.repo, newestRunId: from.id },
          { text: request, isChild: false },
        );
  const placement = { id, threadId, history, requesterId, channelId, surface, audience, branch, ref, request };
  const copies = messages.map(({ seq: _seq, at: _at, ...message }) => message);
  const to = await insertRun(services, tx, placement, choices, copies);
  for (const hook of services.hooks.continued) await hook(services, tx, from, to);
}
