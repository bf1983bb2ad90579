import { setTimeout as sleep } from "node:timers/promises";
import { git } from "#e2e/support/files.ts";
import { query, startPostgres } from "#e2e/support/postgres.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { type Benchmark, gaps, median } from "./report.ts";

const STEPS = 11;
const MODEL_MS = 1000;
const EDITS = 40;

type World = Awaited<ReturnType<typeof startWorld>>;

const appendLine = (index: number) => bash(`echo line ${index} >> src/0/0.txt`);
const times = <Item>(count: number, item: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => item(index));

/** Returns the median time from the model's answer to its next request. */
async function timeSteps(world: World, step: typeof appendLine, modelMs = 0): Promise<number> {
  const steps = times(STEPS + 1, (index) => () => sleep(modelMs, step(index)));
  const { run, requests } = await world.play({ repo: "app" }, ...steps, "Done.");
  if (run.status !== "succeeded" || run.warnings.length > 0) throw new Error(run.error ?? run.warnings.join());
  // The first step waits for the checkout.
  return median(gaps(requests.slice(1, STEPS + 2).map(({ at }) => at))) - modelMs;
}

/** Returns how many megabytes one 20 MB file and many one-line edits add to the database. */
async function measureStorage(): Promise<number> {
  const postgres = await startPostgres();
  const world = await startWorld({ files: { "src/0/0.txt": "" }, env: { DATABASE_URL: postgres.url } });
  const steps = [bash("head -c 20000000 /dev/urandom > large"), ...times(EDITS, appendLine)];
  const size = async (): Promise<number> => {
    const [{ bytes }] = await query(postgres.url, "SELECT pg_database_size(current_database())::float8 AS bytes");
    return bytes / 1e6;
  };
  const before = await size();
  const { run } = await world.play({ repo: "app" }, ...steps, "Done.");
  if (run.status !== "succeeded" || run.warnings.length > 0) throw new Error(run.error ?? run.warnings.join());
  const growth = (await size()) - before;
  await world.stop();
  await postgres.stop();
  return growth;
}

export const history: Benchmark = async function* () {
  for (const count of [1000, 50_000]) {
    const files = Object.fromEntries(times(count, (index) => [`src/${index % 200}/${index}.txt`, `${index}\n`]));
    const world = await startWorld({ files });
    git(world.repo, "gc", "--quiet");
    const unchanged = await timeSteps(world, (index) => bash(`echo line ${index}`));
    const row = { unit: "ms", peer: unchanged, peerName: "A step that changes nothing" };
    const measure = `A step that changes a file: ${count.toLocaleString("en")} files`;
    yield { ...row, measure: `${measure}, a model that takes 1 s`, ours: await timeSteps(world, appendLine, MODEL_MS) };
    yield { ...row, measure: `${measure}, a model that takes no time`, ours: await timeSteps(world, appendLine) };
    await world.stop();
  }
  const measure = `Database growth: one 20 MB file and ${EDITS} one-line edits`;
  yield { measure, unit: "MB", ours: await measureStorage(), peer: 20, peerName: "The file itself" };
};
