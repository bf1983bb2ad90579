import { loadLayers } from "#config/layers.ts";
import { resolveUnder } from "#config/resolve.ts";
import { callKey, ofType, type RunEvent } from "#core/events.ts";
import type { LiveRun } from "#core/live-run.ts";
import type { Services } from "#core/services.ts";
import type { Tool } from "#core/tool.ts";
import { RunGate } from "#gate/run-gate.ts";
import { type Mirror, refreshMirror } from "#git/mirror.ts";
import { getRepo } from "#git/repos.ts";
import { keptTokens } from "#harness/compaction.ts";
import { readEvents } from "#record/read.ts";
import { openWorkspace } from "#workspace/workspace.ts";
import { requireAllowance } from "../allowance.ts";
import { interrupted, openCalls } from "../calls.ts";
import { modelOfRun } from "../choose.ts";
import { undelivered } from "../follow-ups.ts";
import type { RunRow } from "../view.ts";
import { watchCompaction } from "./compaction-loop.ts";
import { askToStop, followControls } from "./controls.ts";
import { Dialogue } from "./dialogue.ts";
import { loadHistory } from "./history.ts";
import { instructionsFor } from "./instructions.ts";
import { watchLimits } from "./limits.ts";
import { type Attempt, beginAttempt, type Ending } from "./live.ts";
import type { WriteUp } from "./write-up.ts";

declare module "#core/feature.ts" {
  interface Feature {
    /** Runs before the workspace opens, on each attempt. It may answer the commit that a new checkout starts at. */
    beforeWorkspace?(services: Services, run: LiveRun, mirror: Mirror, ref: string | null): Promise<string | undefined>;
  }
}

const RESUME =
  "This run was interrupted and has been resumed. Background processes were stopped. Go on from where you were.";

/** Gives the run its model, its workspace and its gate. Answers its tools. */
async function equip(services: Services, { row, run }: Attempt, writeUp: WriteUp): Promise<Tool[]> {
  run.model = modelOfRun(services, row.model);
  if (row.repo && run.preset.identity !== "none") {
    const mirror = await refreshMirror(services, await getRepo(services, row.repo));
    let { ref } = row;
    for (const feature of services.features) ref = (await feature.beforeWorkspace?.(services, run, mirror, ref)) ?? ref;
    run.signal.throwIfAborted();
    run.workspace = openWorkspace(services, run, mirror, ref, row.history);
  }
  const tools = (await Promise.all(services.features.map((feature) => feature.tools?.(services, run) ?? []))).flat();
  run.gate = new RunGate(
    services,
    run,
    tools.map((tool) => writeUp.bounded(tool)),
  );
  return tools;
}

/** Settles the calls that an earlier attempt left open. One that was held and never ran still waits for its answer. */
async function settleCalls({ db }: Services, { run }: Attempt, events: readonly RunEvent[]): Promise<void> {
  const released = new Set(ofType(events, "call_released").map(callKey));
  for (const call of openCalls(events)) {
    const held = released.has(callKey(call))
      ? null
      : await db.approval.findFirst({ where: { runId: run.id, step: call.step, callId: call.callId } });
    await (held ? run.gate.release(call, held) : run.record(interrupted(call)));
  }
}

async function prefaceFor(services: Services, { run }: Attempt): Promise<string | undefined> {
  const parts = await Promise.all(services.features.map((feature) => feature.preface?.(services, run)));
  return parts.filter(Boolean).join("\n\n") || undefined;
}

/** A first attempt and a resume take the same path: both go on from the record. */
async function start(services: Services, attempt: Attempt, suspicion: number): Promise<void> {
  const { db, config, hosts } = services;
  const { row, run, bearer } = attempt;
  if (row.stop === "hard" || (row.stop && row.modelCalls === 0)) return attempt.end({ status: "stopped" });
  if (row.modelCalls === 0) await requireAllowance(services, row.requester);
  const dialogue = new Dialogue(services, attempt);
  const prepared = Promise.withResolvers<void>();
  followControls(services, attempt, dialogue, prepared.promise).catch(run.abandon);
  const [tools, layers, events] = await Promise.all([
    equip(services, attempt, dialogue.writeUp),
    loadLayers(db, config.current, { user: row.requester, channel: row.channel }),
    readEvents(db, run.id, { limit: row.lastSeq }),
  ]);

  const isFirstTurn = ofType(events, "delivered").length === 0;
  const preface = isFirstTurn ? await prefaceFor(services, attempt) : undefined;
  run.signal.throwIfAborted();
  watchLimits(services, attempt, dialogue.writeUp, events);
  watchCompaction(attempt);
  dialogue.writeUp.resume(events);
  const isEnding = row.stop !== null || dialogue.writeUp.words !== undefined;
  const due = undelivered(events).filter(({ author }) => !(author && isEnding));
  for (const [index, message] of due.entries()) dialogue.send(message, index === 0 ? preface : undefined);
  if (row.stop) askToStop(dialogue);
  prepared.resolve();

  await settleCalls(services, attempt, events);
  const [{ entries, reply }, instructions] = await Promise.all([
    loadHistory(services, attempt),
    instructionsFor(services, run, layers),
  ]);
  if (!dialogue.hasUnseen && reply !== undefined) await dialogue.conclude(undefined, reply);
  run.signal.throwIfAborted();
  const notice = isFirstTurn ? undefined : await run.workspace?.notice;
  const words = [!dialogue.hasUnseen && RESUME, notice].filter(Boolean).join("\n\n");
  if (words) dialogue.say(words);

  services.live.set(bearer, run);
  const offered = tools
    .filter((tool) => !tool.workspace && !tool.native)
    .map(({ name, description, parameters }) => ({ name, description, parameters }));
  const spec = {
    bearer,
    history: row.history,
    model: run.model.card,
    effort: run.effort,
    instructions,
    workspace: !!run.workspace,
    tools: offered,
    entries,
  };
  const settings = resolveUnder(layers, run.harness);
  dialogue.keptTokens = keptTokens(run.harness, settings, run.model);
  const conversation = await hosts.open({ harness: run.harness, settings, suspicion }, spec, dialogue.receive);
  // The run's end does not wait for a host, which may be hung. With its bearer dead, the conversation can do nothing.
  run.onClose(() => void conversation.close());
  run.signal.throwIfAborted();

  const { facts } = conversation;
  run.record({ type: "started", attempt: run.attempt, facts });
  dialogue.begin(conversation);
  await db.run.updateMany({ where: { id: run.id, attempt: run.attempt }, data: { facts: { ...facts } } });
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
