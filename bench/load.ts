import { setTimeout as sleep } from "node:timers/promises";
import { HARNESSES, type HarnessName } from "#core/constants.ts";
import { startPostgres } from "#e2e/support/postgres.ts";
import { Switchboard, until } from "#e2e/support/server.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { type Benchmark, percentile } from "./report.ts";

/** The model's average response time. Each response takes 50% to 150% of it, so steps sometimes coincide. */
const TURN_MS = 5000;
const RUNS = 200;
const WATCHERS = 50;
/** Runs start this far apart, and each continues until all have been live together for `TOGETHER_MS`. */
const ARRIVAL_MS = 300;
const TOGETHER_MS = 30_000;

interface Load {
  /** The harness of each run. */
  runs: HarnessName[];
  watchers?: number;
  turnMs?: number;
  servers?: Switchboard[];
}

const alternatingHarnesses = (count: number): HarnessName[] =>
  Array.from({ length: count }, (_, index) => HARNESSES[index % 2]);

/** Returns step times by harness, from a model response to the next call. Only steps under the full load count. */
async function measureSteps(world, { runs, watchers = 0, turnMs = TURN_MS, servers = [world.server] }: Load) {
  const steps: Record<HarnessName, number[]> = { pi: [], opencode: [] };
  let phase = "arriving";
  let working = 0;
  let failure: string | undefined;

  async function play(index: number) {
    let answeredAt = 0;
    let counts = false;
    const { text, requests } = world.model.script(async ({ at, messages }) => {
      if (requests.length === 2) working++;
      if (counts) steps[runs[index]].push(at - answeredAt);
      if (answeredAt && messages.at(-1).text.trim() !== `${requests.length - 1}`) failure ??= messages.at(-1).text;
      await sleep(turnMs * (0.5 + Math.random()));
      answeredAt = performance.now();
      counts = phase === "together";
      return phase === "over" ? { text: "Done." } : bash(`echo ${requests.length}`, "Looking further.");
    });
    const { admin } = servers[Math.floor(index / 2) % servers.length];
    const { id } = await admin.call("ask", { text, repo: "app", channel: runs[index] });
    if (index >= watchers) return id;
    // An open run page keeps these two streams open.
    const [stream, pulse] = await Promise.all(
      [`/api/runs/${id}/stream`, "/api/dashboard/pulse"].map((path) => admin.request(path)),
    );
    if (!stream.ok || !pulse.ok) throw new Error(`A page's streams answered ${stream.status} and ${pulse.status}.`);
    await stream.text();
    await pulse.body.cancel();
    return id;
  }

  const playing = [];
  for (const index of runs.keys()) playing.push(await sleep(ARRIVAL_MS).then(() => [play(index)]));
  // Once a run has taken a step, its sandbox and checkout are ready.
  await until(() => working === runs.length, 300_000);
  await sleep(turnMs);
  phase = "together";
  await sleep(TOGETHER_MS);
  phase = "over";
  for (const id of await Promise.all(playing.flat())) {
    const { status, error } = await world.admin.ended(id);
    if (status !== "succeeded") throw new Error(`A run ${status}: ${error}`);
  }
  if (failure) throw new Error(`A command did not run: ${failure}`);
  return steps;
}

export const load: Benchmark = async function* () {
  const mixes = { "all on pi": Array(RUNS).fill("pi"), "half on each harness": alternatingHarnesses(RUNS) };
  for (const [mix, runs] of Object.entries(mixes)) {
    const world = await startWorld({ config: { limits: { maxLiveRuns: RUNS } } });
    const loaded = await measureSteps(world, { runs, watchers: WATCHERS });
    for (const harness of new Set(runs)) {
      // Shorter turns give enough steps for a 95th percentile.
      const alone = await measureSteps(world, { runs: [harness], turnMs: 500 });
      for (const share of [0.5, 0.95])
        yield {
          measure: `A step on ${harness}, ${share * 100}th percentile: 200 live runs, ${mix}, 50 watched`,
          unit: "ms",
          ours: percentile(loaded[harness], share),
          peer: percentile(alone[harness], share),
          peerName: "one run alone, with turns of 0.5 s",
        };
    }
    await world.stop();
  }
};

export const nodes: Benchmark = async function* () {
  const postgres = await startPostgres();
  const env = { DATABASE_URL: postgres.url };
  const world = await startWorld({ config: { limits: { maxLiveRuns: RUNS } }, env });
  const slowest = async (...servers: Switchboard[]): Promise<number> =>
    percentile(
      Object.values(
        await measureSteps(world, { runs: alternatingHarnesses(RUNS / 2), watchers: WATCHERS, servers }),
      ).flat(),
      0.95,
    );
  const peer = await slowest(world.server);
  const second = await new Switchboard({
    config: world.config,
    env: { MODEL_KEY: world.server.env.MODEL_KEY, ...env },
  }).start();
  const ours = await slowest(world.server, second);
  await Promise.all([second.stop(), world.stop()]);
  await postgres.stop();
  yield {
    measure: "A step's 95th percentile: 100 live runs on two nodes and PostgreSQL",
    unit: "ms",
    ours,
    peer,
    peerName: "one node",
  };
};
