import { HARNESSES, startWorld } from "#e2e/support/world.ts";
import { edit } from "#features/demo/scripted/script.ts";
import { type Benchmark, compareSizes, median, timeOnce, timeRepeated } from "./report.ts";

/** Times a comparison with one cell per harness. Each run fixes a file in its own workspace and must pass the check. */
export const compare: Benchmark = async function* () {
  const { admin, model, stop } = await startWorld();

  async function takeTimings(runs: number) {
    const { text } = model.script(edit("src/sum.js", "a - b", "a + b"), "Done.");
    const [whole, { id, cells }] = await timeOnce(() =>
      admin.call("compare", {
        text,
        repo: "app",
        cell: HARNESSES.map((harness) => `${harness}:messages/m`),
        check: "grep -q 'a + b' src/sum.js",
        repeat: runs / HARNESSES.length,
        wait: true,
      }),
    );
    const passed = cells.flatMap(({ trials }) => trials).filter((trial) => trial.passed).length;
    if (passed !== runs) throw new Error(`${passed} of ${runs} runs passed the check.`);
    async function page(): Promise<void> {
      const html = await (await admin.request(`/compare/${id}`)).text();
      if (!html.includes(cells.at(-1).trials.at(-1).run.id)) throw new Error("The page lacks the last run.");
    }
    return {
      "A comparison, from the request to its last result": whole,
      "`comparisons get` by HTTP": median(await timeRepeated(5, () => admin.call("comparisons.get", { id }))),
      "A comparison's page": median(await timeRepeated(5, page)),
    };
  }

  yield* compareSizes(2, (runs) => `${runs} runs`, takeTimings);
  await stop();
};
