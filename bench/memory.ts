import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { startWorld } from "#e2e/support/world.ts";
import { harnesses, scale } from "./options.ts";
import { BARE } from "./peers.ts";
import { megabytesOf, treeOf } from "./processes.ts";
import { type Benchmark, quickSteps } from "./report.ts";

/** Measures the memory that one more live run adds. Each run has executed five commands and is waiting for the model. */
export const memory: Benchmark = async function* () {
  for (const harness of harnesses) {
    const world = await startWorld({ config: { limits: { maxLiveRuns: 100 } } });
    const peer = BARE[harness](world.model.url);

    async function perRun(
      before: number,
      more: number,
      launch: (text: string) => Promise<unknown>,
      roots: () => number[],
    ) {
      const release = Promise.withResolvers();
      const endings = [];
      async function sizeWith(count: number) {
        for (let index = 0; index < count; index++) {
          const parked = Promise.withResolvers<void>();
          const park = () => release.promise.finally(parked.resolve());
          endings.push(launch(world.model.script(...quickSteps(5), park).text));
          await parked.promise;
        }
        // Give checkpoints time to finish.
        await sleep(4000);
        return megabytesOf(roots().flatMap(treeOf));
      }
      const first = await sizeWith(before);
      const second = await sizeWith(more);
      release.resolve({ text: "Done." });
      await Promise.all(endings);
      return (second - first) / more;
    }

    const ask = (text: string) => world.admin.ask({ text, repo: "app", channel: harness });
    const ours = await perRun(Math.ceil(20 * scale), Math.ceil(40 * scale), ask, () => [world.server.pid]);
    const children = [];
    function launch(text: string) {
      children.push(peer.launch(text, world.repo));
      return once(children.at(-1), "exit");
    }
    const theirs = await perRun(2, 4, launch, () => children.map(({ pid }) => pid));
    await world.stop();
    yield { measure: `Memory for one more live run, ${harness}`, unit: "MB", ours, peer: theirs, peerName: peer.name };
  }
};
