import { pause } from "#core/abort.ts";
import type { Services } from "#core/services.ts";
import { append } from "#platform/record/append.ts";
import { finish } from "../finish.ts";
import type { RunRow } from "../view.ts";
import { claim, releaseClaim } from "./claim.ts";
import { countServerLosses } from "./sql.ts";

export const SERVER_LOST = "The server that had this run went away.";

/** Server losses count as consecutive if the run finished no tool call or checklist step between them. */
const SUSPECT_IN_A_ROW = 3;
const MAX_IN_A_ROW = 6;
const MAX_IN_ALL = 20;
const TURN_MS = 10_000;

let nextTurnAt = 0;

/** Resumes suspected runs one at a time, so that the next crash identifies the culprit. */
async function waitForTurn(signal: AbortSignal): Promise<void> {
  const waitMs = Math.max(0, nextTurnAt - performance.now());
  nextTurnAt = performance.now() + waitMs + TURN_MS;
  await pause(waitMs, signal);
}

/** Handles a run whose server died, perhaps because of the run. Returns the run if this worker should resume it. */
export async function afterServerLoss(
  services: Services,
  run: RunRow,
  shutdown: AbortSignal,
): Promise<RunRow | undefined> {
  // A run that was only waiting for a person cannot have caused the crash.
  if (run.status === "waiting") return run;
  await append(services, run.id, {
    events: [{ type: "note", text: SERVER_LOST, cause: "server_lost" }],
    attempt: run.attempt,
  });
  const { inAll, inARow } = await countServerLosses(services.sql, run.id);
  if (inARow >= MAX_IN_A_ROW || inAll >= MAX_IN_ALL) {
    const error = `The server stopped ${inAll} times during this run, which may be the cause. It is not resumed again.`;
    await finish(services, run, { status: "failed", error });
    return undefined;
  }
  if (inARow < SUSPECT_IN_A_ROW || run.stop === "hard") return run;
  await releaseClaim(services, run);
  await waitForTurn(shutdown);
  return shutdown.aborted ? undefined : claim(services, run.id, run);
}
