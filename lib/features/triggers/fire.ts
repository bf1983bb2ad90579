import { hash } from "node:crypto";
import type { Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { parseJson } from "#core/http.ts";
import { keyOfOrigin, type TriggerOrigin } from "#core/origin.ts";
import type { Services } from "#core/services.ts";
import { withLeadingWords } from "#engine/runs/leading-words.ts";
import type { RunRequest } from "#engine/runs/request.ts";
import { submit } from "#engine/runs/submit.ts";
import { runUrl } from "#engine/runs/view.ts";
import { toTitle } from "#features/threads/title.ts";
import { getUserRow, loadActor } from "#platform/access/users.ts";
import { getAgent } from "#platform/config/agents.ts";
import type { Trigger } from "#platform/config/blocks/triggers.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { findMismatch, quotePayload, subjectOf, titleIn } from "./payload.ts";

const SAME_DELIVERY_MS = 10 * 60_000;
const HOUR_MS = 3_600_000;

export type TriggerResult = { run: string; thread: string; url: string } | { ignored: string };

/** Rolls back a request whose body was already accepted. */
class AlreadyDelivered extends Error {}

/** Returns who a trigger's runs act as, and what they are asked. An agent that writes is used only if it is named. */
export async function buildTriggeredRequest(
  services: Services,
  { as, text, agent, repo, channel }: Trigger,
): Promise<{ context: Context; request: RunRequest }> {
  const actor = await loadActor(services, await getUserRow(services.db, as));
  const context = { ...services, actor, surface: "trigger" as const };
  const request = await withLeadingWords(context, { text, agent, repo, channel });
  if (request.agent) return { context, request };
  const implied = request.repo ? "explore" : "general";
  if (getAgent(services.config.current.agents, implied).identity === "write")
    throw new AppError("setup", `The ${implied} agent is set up to write. To use it, name it as the trigger's agent.`);
  return { context, request: { ...request, agent: implied } };
}

/** Throws if this body is a repeated delivery, if the trigger has reached its rate limit, or if its thread is busy. */
async function requireAcceptable(
  db: DbClient,
  origin: TriggerOrigin,
  { maxPerHour }: Trigger,
  digest: string,
): Promise<void> {
  const { name } = origin;
  const since = (ms: number): { gt: Date } => ({ gt: new Date(Date.now() - ms) });
  if (await db.triggerDelivery.count({ where: { trigger: name, digest, createdAt: since(SAME_DELIVERY_MS) } }))
    throw new AlreadyDelivered();
  if ((await db.triggerDelivery.count({ where: { trigger: name, createdAt: since(HOUR_MS) } })) >= maxPerHour)
    throw new AppError("rate_limited", `${name} has accepted ${maxPerHour} payloads in the last hour (maxPerHour).`);
  // A person's run may be able to do more than the trigger's agent. Senders try again after this status.
  const thread = { originKey: keyOfOrigin(origin) };
  if (await db.run.count({ where: { thread, parentId: null, endedAt: null, surface: { not: "trigger" } } }))
    throw new AppError("unavailable", "A person's run is live in this payload's thread. Send it again later.");
}

/** Starts a run for a verified body, or adds it to the live run that an earlier repeat started. */
export async function fireTrigger(
  services: Services,
  name: string,
  trigger: Trigger,
  body: Buffer,
): Promise<TriggerResult> {
  const payload = parseJson(body);
  const mismatch = findMismatch(trigger, payload);
  if (mismatch) return { ignored: `${mismatch} does not match the trigger's filter.` };
  const digest = hash("sha256", body);
  const { context, request } = await buildTriggeredRequest(services, trigger);
  // A thread keeps its readers and its repo, so a trigger that is pointed elsewhere starts new threads.
  const place = [context.actor.id, request.repo, request.channel];
  const subject = hash("sha256", JSON.stringify([place, subjectOf(trigger, payload) ?? digest]));
  const origin = { kind: "trigger" as const, name, subject };

  async function accept(tx: DbClient, runId: string): Promise<void> {
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${`trigger:${name}`}))`;
    await requireAcceptable(tx, origin, trigger, digest);
    const { threadId } = await tx.run.findUniqueOrThrow({ where: { id: runId } });
    await tx.triggerDelivery.create({ data: { trigger: name, digest, runId } });
    const title = toTitle(`${name}: ${titleIn(payload) ?? request.text}`);
    await tx.thread.updateMany({ where: { id: threadId, title: null }, data: { title } });
  }
  try {
    await requireAcceptable(services.db, origin, trigger, digest);
    const { run } = await submit(context, request, {
      origin,
      context: quotePayload(name, String(body)),
      automatic: true,
      post: true,
      inTransaction: accept,
    });
    return { run: run.id, thread: run.threadId, url: runUrl(services, run.id) };
  } catch (error) {
    if (error instanceof AlreadyDelivered) return { ignored: "The same body was accepted in the last ten minutes." };
    throw error;
  }
}
