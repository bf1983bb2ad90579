import { setTimeout as sleep } from "node:timers/promises";
import { startPostgres } from "#e2e/support/postgres.ts";
import { Switchboard, until } from "#e2e/support/server.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#scripted/script.ts";
import { type Benchmark, percentile } from "./report.ts";

const TURN_MS = 5000;
const RUNS = 200;
const WATCHERS = 50;
/** Runs arrive this far apart, and each goes on until all have been live together for `TOGETHER_MS`. */
const ARRIVAL_MS = 175;
const TOGETHER_MS = 20_000;

/** The 95th percentile of a step, from the model's answer to its next call, while all the runs are live. */
async function stepUnderLoad(world, servers, runs: number, watchers: number, turnMs = TURN_MS): Promise<number> {
  const steps: number[] = [];
  let phase = "arriving";
  let working = 0;

  async function play(index: number) {
    let answeredAt: number | undefined;
    const { text, requests } = world.model.script(async ({ at }) => {
      if (requests.length === 2) working++;
      if (answeredAt && phase === "together") steps.push(at - answeredAt);
      await sleep(turnMs * (0.9 + Math.random() * 0.2));
      answeredAt = performance.now();
      return phase === "over" ? { text: "Done." } : bash(`echo ${requests.length}`, "Looking further.");
    });
    const { admin } = servers[index % servers.length];
    const { id } = await admin.call("ask", { text, repo: "app", channel: index % 2 ? "opencode" : "pi" });
    const stream = await admin.request(index < watchers ? `/api/runs/${id}/stream` : "/healthz");
    if (!stream.ok) throw new Error(`${stream.url} answered ${stream.status}.`);
    await stream.text();
    return id;
  }

  const playing = [];
  for (let index = 0; index < runs; index++) playing.push(await sleep(ARRIVAL_MS).then(() => [play(index)]));
  // Each has its sandbox and checkout once it has taken a step.
  await until(() => working === runs, 300_000);
  phase = "together";
  await sleep(runs === 1 ? TOGETHER_MS / 2 : TOGETHER_MS);
  phase = "over";
  for (const id of await Promise.all(playing.flat())) {
    const { status, error } = await world.admin.ended(id);
    if (status !== "succeeded") throw new Error(`A run ${status}: ${error}`);
  }
  return percentile(steps, 0.95);
}

export const load: Benchmark = async function* () {
  const world = await startWorld({ config: { limits: { maxLiveRuns: RUNS } } });
  const ours = await stepUnderLoad(world, [world.server], RUNS, WATCHERS);
  // Shorter turns, for enough steps to have a 95th percentile.
  const peer = await stepUnderLoad(world, [world.server], 1, 0, 250);
  await world.stop();
  yield {
    measure: "A step's 95th percentile: 200 live runs, half on each harness, 50 watched",
    unit: "ms",
    ours,
    peer,
    peerName: "one pi run alone",
  };
};

export const nodes: Benchmark = async function* () {
  const postgres = await startPostgres();
  const env = { DATABASE_URL: postgres.url };
  const world = await startWorld({ config: { limits: { maxLiveRuns: RUNS } }, env });
  const peer = await stepUnderLoad(world, [world.server], RUNS / 2, WATCHERS);
  const second = await new Switchboard({
    config: world.config,
    env: { MODEL_KEY: world.server.env.MODEL_KEY, ...env },
  }).start();
  const ours = await stepUnderLoad(world, [world.server, second], RUNS / 2, WATCHERS);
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
