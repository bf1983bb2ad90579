import { setTimeout as sleep } from "node:timers/promises";
import { HARNESSES, type HarnessName } from "#core/constants.ts";
import { startPostgres } from "#e2e/support/postgres.ts";
import { Switchboard, until } from "#e2e/support/server.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { scaled } from "./options.ts";
import { megabytesOf, treeOf } from "./processes.ts";
import { type Benchmark, median, percentile, type Row, timeOnce } from "./report.ts";
import { sessionSteps, startProjectWorld, timeSteps } from "./work.ts";

/** The model's average response time. Each response takes 50% to 150% of it, so steps sometimes coincide. */
const TURN_MS = 5000;
const RUNS = scaled(200);
const WATCHERS = scaled(50);
/** Runs start this far apart, and each continues until all have been live together for `TOGETHER_MS`. */
const ARRIVAL_MS = 300;
const TOGETHER_MS = Math.max(2 * TURN_MS, scaled(30_000));
const LONG_RUNS = scaled(30);
const LONG_STEPS = 100;
const BETWEEN_PAGES_MS = 300;

interface Load {
  /** The harness of each run. */
  runs: HarnessName[];
  watchers?: number;
  turnMs?: number;
  servers?: Switchboard[];
  /** Called once all the runs are live. They end when it resolves. */
  meanwhile?(): Promise<unknown>;
}

const memoryOf = ({ server }): number => megabytesOf(treeOf(server.pid));

/** Opens the two streams of a run's page, and reads them until the run ends. */
async function watchRun(admin, id: string): Promise<void> {
  const [stream, pulse] = await Promise.all(
    [`/api/runs/${id}/stream`, "/api/dashboard/pulse"].map((path) => admin.request(path)),
  );
  if (!stream.ok || !pulse.ok) throw new Error(`A page's streams answered ${stream.status} and ${pulse.status}.`);
  await stream.body.pipeTo(new WritableStream());
  await pulse.body.cancel();
}

type PageTimes = Record<string, number[]>;

/** Requests the main pages in turn until `over` resolves, and returns how long the server took to send each. */
async function timePages({ admin }, id: string, over: Promise<unknown>): Promise<PageTimes> {
  const pages = { "The list of runs": "/runs", "A run's page": `/runs/${id}`, "The inbox": "/inbox" };
  const times: PageTimes = {};
  const ended = over.then(() => true);
  do
    for (const [name, path] of Object.entries(pages)) {
      const [ms, response] = await timeOnce(async () => {
        const response = await admin.request(path);
        await response.text();
        return response;
      });
      if (!response.ok) throw new Error(`${path} answered ${response.status}.`);
      times[name] = [...(times[name] ?? []), ms];
      await sleep(BETWEEN_PAGES_MS);
    }
  while (!(await Promise.race([ended, sleep(0)])));
  return times;
}

/** Compares the pages' times under a load with their times once it has ended. */
async function* pageRows(world, id: string, loaded: PageTimes, load: string): AsyncGenerator<Row> {
  const idle = await timePages(world, id, sleep(5000));
  for (const [name, times] of Object.entries(loaded))
    for (const share of [0.5, 0.95])
      yield {
        measure: `${name}, ${share * 100}th percentile: ${load}`,
        unit: "ms",
        ours: percentile(times, share),
        peer: median(idle[name]),
        peerName: "its median afterwards",
      };
}

const alternatingHarnesses = (count: number): HarnessName[] =>
  Array.from({ length: count }, (_, index) => HARNESSES[index % 2]);

/** Returns step times by harness, from a model response to the next call. Only steps under the full load count. */
async function measureSteps(
  world,
  { runs, watchers = 0, turnMs = TURN_MS, servers = [world.server], meanwhile }: Load,
) {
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
    if (index < watchers) await watchRun(admin, id);
    return id;
  }

  const playing = [];
  for (const index of runs.keys()) playing.push(await sleep(ARRIVAL_MS).then(() => [play(index)]));
  // Once a run has taken a step, its sandbox and checkout are ready.
  await until(() => working === runs.length, 300_000);
  await sleep(turnMs);
  phase = "together";
  await (meanwhile?.() ?? sleep(TOGETHER_MS));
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
    const load = `${RUNS} live runs, ${mix}, ${WATCHERS} watched`;
    const before = memoryOf(world);
    let [id, pages, memory] = ["", {}, 0];
    async function meanwhile(): Promise<void> {
      id = (await world.admin.call("runs.list")).runs[0].id;
      pages = await timePages(world, id, sleep(TOGETHER_MS));
      memory = memoryOf(world);
    }
    const loaded = await measureSteps(world, { runs, watchers: WATCHERS, meanwhile });
    yield* pageRows(world, id, pages, load);
    yield { measure: `Memory: ${load}`, unit: "MB", ours: memory, peer: before, peerName: "before them" };
    yield {
      measure: "Memory once they have ended",
      unit: "MB",
      ours: memoryOf(world),
      peer: before,
      peerName: "before them",
    };
    for (const harness of new Set(runs)) {
      // Shorter turns give enough steps for a 95th percentile.
      const alone = await measureSteps(world, { runs: [harness], turnMs: 500 });
      for (const share of [0.5, 0.95])
        yield {
          measure: `A step on ${harness}, ${share * 100}th percentile: ${load}`,
          unit: "ms",
          ours: percentile(loaded[harness], share),
          peer: percentile(alone[harness], share),
          peerName: "one run alone, with turns of 0.5 s",
        };
    }
    await world.stop();
  }
};

/** Plays thirty long sessions of real work at once, all watched. Their contexts grow to about 300,000 tokens. */
export const longRuns: Benchmark = async function* () {
  const world = await startProjectWorld({ limits: { maxLiveRuns: LONG_RUNS } });
  const { admin, model } = world;
  const work = sessionSteps(world.project, LONG_STEPS);
  const load = `${LONG_RUNS} runs of ${LONG_STEPS} real steps at once`;
  const before = memoryOf(world);
  const memory = new Map<string, number>();
  const first = Promise.withResolvers<string>();
  let taken = 0;

  function think(): Promise<void> {
    const step = ++taken / LONG_RUNS;
    if (step % (LONG_STEPS / 5) === 0 && step < LONG_STEPS) memory.set(`at step ${step}`, memoryOf(world));
    return sleep(TURN_MS * (0.5 + Math.random()));
  }
  const on = (channel: string) => async (text: string) => {
    const { id } = await admin.call("ask", { text, repo: "project", channel });
    first.resolve(id);
    await watchRun(admin, id);
    return admin.ended(id);
  };
  const playing = Promise.all(alternatingHarnesses(LONG_RUNS).map((name) => timeSteps(model, on(name), work, think)));
  const id = await first.promise;
  const [runs, pages] = await Promise.all([playing, timePages(world, id, playing)]);
  yield* pageRows(world, id, pages, load);
  memory.set("once they have ended", memoryOf(world));
  for (const [when, ours] of memory)
    yield { measure: `Memory ${when}: ${load}`, unit: "MB", ours, peer: before, peerName: "before them" };
  const [early, late] = [0, 0.8].map((from) =>
    median(runs.flatMap(({ steps }) => steps.slice(from * LONG_STEPS, (from + 0.2) * LONG_STEPS))),
  );
  yield {
    measure: `A step in the last fifth: ${load}`,
    unit: "ms",
    ours: late,
    peer: early,
    peerName: "the first fifth",
  };
  await world.stop();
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
    measure: `A step's 95th percentile: ${RUNS / 2} live runs on two nodes and PostgreSQL`,
    unit: "ms",
    ours,
    peer,
    peerName: "one node",
  };
};
