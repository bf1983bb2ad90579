import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { scratchFolder } from "#e2e/support/files.ts";
import { Switchboard } from "#e2e/support/server.ts";
import { startWorld } from "#e2e/support/world.ts";
import { manyRuns, seed } from "./dashboard.ts";
import { type Benchmark, compareSizes, quickSteps, timeOnce } from "./report.ts";

const USUAL_RUNS = 200;
const STEPS = 10;

/** Starts a server with this many copies of a real run, each with its events and its transcript. */
async function worldWith(runs: number) {
  const world = await startWorld();
  const { run, events } = await world.play({ repo: "app" }, ...quickSteps(STEPS), "Done.");
  await seed(
    world.server,
    ...manyRuns(run.id, runs),
    `INSERT INTO events ("runId", seq, type, at, data)
      SELECT runs.id, seq, type, at, data FROM runs, events WHERE "runId" = '${run.id}' AND runs.id <> "runId"`,
    `INSERT INTO entries ("runId", key, value)
      SELECT runs.id, key, value FROM runs, entries WHERE "runId" = '${run.id}' AND runs.id <> "runId"`,
    `UPDATE runs SET "lastSeq" = ${events.at(-1).seq}`,
  );
  return world;
}

/** Times two CLI commands: an export from a running server, and an import into an empty database. */
export const backup: Benchmark = async function* () {
  const worlds = { [USUAL_RUNS]: await worldWith(USUAL_RUNS), [USUAL_RUNS * 10]: await worldWith(USUAL_RUNS * 10) };
  async function cli(server: Switchboard, ...args: string[]) {
    const { code, stdout, stderr } = await server.cli([...args, "--json"]);
    if (code !== 0) throw new Error(stderr + stdout);
    return JSON.parse(stdout);
  }

  async function takeTimings(runs: number) {
    const [from, to] = [worlds[runs].server, new Switchboard()];
    const file = join(scratchFolder("backup"), "backup.jsonl.gz");
    const [exporting, written] = await timeOnce(() => cli(from, "backup", "export", file));
    const [importing, read] = await timeOnce(() => cli(to, "backup", "import", file));
    const id = `run_0${runs}_${runs}`;
    const { events } = await cli(to, "runs", "events", id);
    if (read.rows !== written.rows || events.length < STEPS || !isDeepStrictEqual(events, await from.admin.events(id)))
      throw new Error("The backup did not come back whole.");
    return { "`backup export`": exporting, "`backup import`": importing };
  }

  yield* compareSizes(USUAL_RUNS, (runs) => `${runs.toLocaleString("en-US")} runs`, takeTimings, 2);
  for (const { stop } of Object.values(worlds)) await stop();
};
