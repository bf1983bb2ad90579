import { setTimeout as sleep } from "node:timers/promises";
import { HARNESSES } from "#core/constants.ts";
import { startWorld } from "#e2e/support/world.ts";
import { rounds } from "./options.ts";
import { megabytesOf, treeOf, untilIdle } from "./processes.ts";
import { type Benchmark, quickSteps } from "./report.ts";

const GOAL_MB = 450;
/** V8 shrinks its heap after about this long with nothing to do. */
const REST_MS = 20_000;

/** Measures a server with everything under it: when it has started, and at rest after a run on each harness in use. */
export const idle: Benchmark = async function* () {
  for (const used of [["pi"], HARNESSES]) {
    const sizes: Record<string, number[]> = { "just started": [], "after runs and their pages": [] };
    const [started, rested] = Object.values(sizes);
    for (let round = 0; round < rounds; round++) {
      const world = await startWorld({ config: used.length === 1 ? { channels: { opencode: {} } } : {} });
      const size = (): number => megabytesOf(treeOf(world.server.child.pid));
      await untilIdle(world.server.pid);
      started.push(size());

      for (const channel of used) {
        const { run } = await world.play({ repo: "app", channel }, ...quickSteps(10), "Done.");
        for (const path of ["/runs", `/runs/${run.id}`]) {
          const page = await world.admin.request(path);
          if (!(await page.text()).includes(run.id)) throw new Error(`${path} did not show the run: ${page.status}`);
        }
      }
      await sleep(REST_MS);
      rested.push(size());
      await world.stop();
    }
    for (const [when, ours] of Object.entries(sizes)) {
      const measure = `An idle server with ${used.join(" and ")}, ${when}`;
      yield { measure, unit: "MB", ours, peer: GOAL_MB, peerName: "The goal" };
    }
  }
};
