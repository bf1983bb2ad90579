import { until } from "#e2e/support/server.ts";
import { startWorld } from "#e2e/support/world.ts";
import { call } from "#features/demo/scripted/script.ts";
import { type Benchmark, gaps, median, quickSteps } from "./report.ts";

const WAITING_RUNS = 1000;
const BATCH = 100;
const ROUNDS = 15;
const STEPS = 10;

/** Times a new run on a node where 1,000 runs wait for an answer, against a node where none does. */
export const waiting: Benchmark = async function* () {
  const [busy, quiet] = [await startWorld(), await startWorld()];
  const { text } = busy.model.script(call("ask_user", { question: "Which one?" }), "Done.");
  for (let count = BATCH; count <= WAITING_RUNS; count += BATCH) {
    await Promise.all(Array.from({ length: BATCH }, () => busy.admin.call("ask", { text })));
    await until(async () => (await busy.admin.call("runs.list", { status: "queued" })).runs.length === 0, 300_000);
  }
  await until(async () => (await busy.admin.call("approvals.list")).approvals.length === WAITING_RUNS);

  async function time(world: typeof busy) {
    const began = performance.now();
    const { requests } = await world.play({ repo: "app" }, ...quickSteps(STEPS), "Done.");
    return { start: requests[0].at - began, step: median(gaps(requests.map(({ at }) => at))) };
  }
  const rounds = [];
  for (let round = 0; round <= ROUNDS; round++) rounds.push([await time(busy), await time(quiet)]);
  // The first round is only a warm-up.
  const of = (side: number, key: string) => median(rounds.slice(1).map((times) => times[side][key]));
  for (const [key, measure] of Object.entries({ start: "Request to first model call", step: "One tool step" }))
    yield {
      measure: `${measure}, 1,000 runs waiting`,
      unit: "ms",
      ours: of(0, key),
      peer: of(1, key),
      peerName: "none waiting",
    };
  await Promise.all([busy.stop(), quiet.stop()]);
};
