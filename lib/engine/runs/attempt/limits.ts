import type { NewEvent, RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { NOTHING, reached, spentToday } from "../allowance.ts";
import { LOST_STATUS } from "../model-calls.ts";
import type { Attempt } from "./live.ts";
import type { WriteUp } from "./write-up.ts";

const CLOCK_MS = 1000;

/** A lost model call is closed by a later attempt, so its time says nothing about the one that made it. */
function showsWork(event: RunEvent): boolean {
  return event.type === "tool_call" || (event.type === "model_call" && event.status !== LOST_STATUS);
}

/** The time in which a worker had the run. That between a crash and the next start does not count. */
export function workedMs(events: readonly RunEvent[]): number {
  let total = 0;
  let from: number | undefined;
  for (const event of events) {
    if (event.type === "started") from = Date.parse(event.at);
    else if (from !== undefined && showsWork(event)) {
      total += Date.parse(event.at) - from;
      from = Date.parse(event.at);
    }
  }
  return total;
}

/** Counts a run's minutes, turns and dollars, subagents included, and has it write up when one runs out. Returns a test for whether all have room left. */
export function watchLimits(
  services: Services,
  attempt: Attempt,
  writeUp: WriteUp,
  before: readonly RunEvent[],
): () => boolean {
  const { run } = attempt;
  const began = Date.now() - workedMs(before);
  const steps = new Set<string>();
  let usd = 0;
  let today = NOTHING;

  function count(event: NewEvent): void {
    if (event.type === "model_call") usd += Math.max(event.costUsd ?? 0, event.estimate?.usd ?? 0);
    if (event.type === "text" || event.type === "tool_call") steps.add(event.step);
  }

  /** A run whose last turn is its answer has finished, so turns and dollars are checked only when there is more to come. */
  function limitReached(onlyTime = false): string | undefined {
    const { limits } = services.config.current;
    const own = { minutes: (Date.now() - began) / 60_000, turns: steps.size, usd };
    const all = { minutes: own.minutes + today.minutes, turns: own.turns + today.turns, usd: usd + today.usd };
    const mask = onlyTime ? { turns: 0, usd: 0 } : {};
    const ofRun = reached({ ...own, ...mask }, limits, "limits");
    const ofDay = reached({ ...all, ...mask }, limits.daily ?? {}, "limits.daily");
    if (!ofRun && !ofDay) return undefined;
    return ofRun
      ? `This run has reached its limit of ${ofRun}.`
      : `${run.requester.name} has reached the daily limit of ${ofDay}.`;
  }

  function check(onlyTime = false): boolean {
    const text = limitReached(onlyTime);
    if (!text) return false;
    if (!writeUp.words) attempt.write([{ type: "note", text }]);
    writeUp.announce(text);
    return true;
  }

  before.forEach(count);
  attempt.observe((event) => {
    count(event);
    if (event.type === "tool_call") check();
  });
  const clock = setInterval(() => check(true) && writeUp.turnToolsOff(), CLOCK_MS);
  run.onClose(() => clearInterval(clock));

  run.beforeModelCall = async () => {
    [today] = await Promise.all([
      retryOutage(services, () => spentToday(services, run.requester.id, run.id)),
      attempt.confirm(),
    ]);
    check();
    writeUp.turnToolsOff();
  };
  return () => limitReached() === undefined;
}
