import { callKey, ofType, type RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { harnessFor } from "#engine/harness/harnesses.ts";
import { loadLayers } from "#platform/config/layers.ts";
import { resolveUnder } from "#platform/config/resolve.ts";
import { readEvents } from "#platform/record/read.ts";
import { requireAllowance } from "../allowance.ts";
import { closeCall, openCalls } from "../calls.ts";
import { undelivered } from "../follow-ups.ts";
import { lostModelCalls } from "../model-calls.ts";
import type { RunRow } from "../view.ts";
import { watchCompaction } from "./compaction-loop.ts";
import { askToStop, followControls } from "./controls.ts";
import { Dialogue } from "./dialogue.ts";
import { equip } from "./equip.ts";
import { explainEstimates } from "./estimates.ts";
import { loadHistory } from "./history.ts";
import { instructionsFor } from "./instructions.ts";
import { watchLimits } from "./limits.ts";
import { type Attempt, beginAttempt, type Ending } from "./live.ts";
import { openConversation } from "./open.ts";

const RESUME =
  "This run was interrupted and has been resumed. Background processes were stopped. Go on from where you were.";

const TERMINAL_LOST =
  "The server restarted, or lost its database, while a terminal had this run. Attach again to go on.";

/** Settles the calls that an earlier attempt left open. One that was held and never ran still waits for its answer. */
async function settleCalls({ db }: Services, { run }: Attempt, events: readonly RunEvent[]): Promise<void> {
  const released = new Set(ofType(events, "call_released").map(callKey));
  for (const call of openCalls(events)) {
    const held = released.has(callKey(call))
      ? null
      : await db.approval.findFirst({ where: { runId: run.id, step: call.step, callId: call.callId } });
    await (held ? run.gate.release(call, held) : run.record(closeCall(call, events)));
  }
}

async function prefaceFor(services: Services, { run }: Attempt): Promise<string | undefined> {
  const parts = await Promise.all(services.features.map((feature) => feature.preface?.(services, run)));
  return parts.filter(Boolean).join("\n\n") || undefined;
}

/** A terminal's run has no request until its first message. */
async function takeAsRequest(services: Services, attempt: Attempt, text: string): Promise<string | undefined> {
  attempt.run.request = text;
  await services.db.run.update({ where: { id: attempt.run.id }, data: { request: text } });
  return prefaceFor(services, attempt);
}

/** A first attempt and a resume take the same path: both go on from the record. */
async function start(services: Services, attempt: Attempt, suspicion: number): Promise<void> {
  const { db, config } = services;
  const { row, run } = attempt;
  if (row.stop === "hard" || (row.stop && row.modelCalls === 0)) return attempt.end({ status: "stopped" });
  if (row.ticket && row.attempt > 1) return attempt.end({ status: "stopped", error: TERMINAL_LOST });
  if (row.modelCalls === 0) await requireAllowance(services, row.requester);
  const dialogue = new Dialogue(services, attempt);
  const prepared = Promise.withResolvers<void>();
  followControls(services, attempt, dialogue, prepared.promise).catch(run.abandon);
  const [tools, layers, events] = await Promise.all([
    equip(services, attempt, dialogue.writeUp),
    loadLayers(db, config.current, { user: row.requester, channel: row.channel }),
    readEvents(db, run.id, { limit: row.lastSeq, own: true }),
  ]);

  const isFirstTurn = ofType(events, "delivered").length === 0;
  if (row.ticket) dialogue.firstPreface = (text) => takeAsRequest(services, attempt, text);
  const preface = isFirstTurn && !row.ticket ? await prefaceFor(services, attempt) : undefined;
  run.signal.throwIfAborted();
  dialogue.hasRoom = watchLimits(services, attempt, dialogue.writeUp, events);
  explainEstimates(attempt, events);
  for (const lost of lostModelCalls(events)) attempt.write([lost]);
  watchCompaction(attempt);
  dialogue.writeUp.resume(events);
  for (const event of events) dialogue.read(event);
  const isEnding = row.stop !== null || dialogue.writeUp.words !== undefined;
  const due = undelivered(events).filter(({ author }) => !(author && isEnding));
  for (const [index, message] of due.entries()) dialogue.send(message, index === 0 ? preface : undefined);
  if (row.stop) askToStop(dialogue);
  prepared.resolve();

  await settleCalls(services, attempt, events);
  const [{ entries, reply }, instructions] = await Promise.all([
    loadHistory(services, attempt, harnessFor(run.harness, row.ticket ? {} : resolveUnder(layers, run.harness))),
    instructionsFor(services, run, layers),
  ]);
  const hadStopped = reply !== undefined || dialogue.reply.isCut;
  if (!row.ticket && !dialogue.hasUnseen && hadStopped) await dialogue.conclude();
  // A notice would start a new answer, and lose the part of this one that has been given.
  const notice = isFirstTurn || dialogue.reply.isCut ? undefined : await run.workspace?.notice;
  run.signal.throwIfAborted();
  const words = [!dialogue.hasUnseen && (dialogue.writeUp.words ?? RESUME), notice].filter(Boolean).join("\n\n");
  if (words && !row.ticket) dialogue.say(words);
  await openConversation(services, attempt, dialogue, { tools, layers, instructions, entries, suspicion });
}

/** One worker's go at a run, from wherever its record stands. */
export async function attempt(
  services: Services,
  row: RunRow,
  leaving: AbortSignal,
  suspicion: number,
): Promise<Ending> {
  const current = beginAttempt(services, row);
  const { run } = current;
  const release = (): void => current.end("released");
  if (leaving.aborted) release();
  leaving.addEventListener("abort", release, { signal: run.signal });
  start(services, current, suspicion).catch(run.abandon);
  return current.closed;
}
