import { harnesses, rounds } from "./options.ts";
import { peersOf } from "./peers.ts";
import { untilIdle } from "./processes.ts";
import { type Benchmark, median } from "./report.ts";
import { echoSteps, inClone, startProjectWorld, timeSteps } from "./work.ts";

const STEPS = 30;

/** Times the start and the `echo` steps of a server's first two runs. Each round starts a new server. */
export const startAndStep: Benchmark = async function* () {
  for (const harness of harnesses) {
    const results = [];
    let names: string[] = [];
    for (let round = 0; round < rounds; round++) {
      const world = await startProjectWorld();
      async function time(ask: (text: string) => Promise<unknown>) {
        const { steps, ...first } = await timeSteps(world.model, ask, echoSteps(STEPS));
        await untilIdle(world.server.pid);
        return { ...first, step: median(steps) };
      }
      const [first, second] = [await time(world.on(harness)), await time(world.on(harness))];
      const peers = [];
      names = [];
      for (const peer of peersOf(harness, world.model.url)) {
        const ask = inClone(peer);
        // A peer's first start fills its caches, which people pay for only once.
        await timeSteps(world.model, ask, []);
        peers.push(await time(ask));
        names.push(peer.name);
      }
      results.push({ first, second, peers });
      await world.stop();
    }
    const [{ first, peers }] = results;
    yield {
      measure: `The first request, ${harness}`,
      unit: "tokens",
      ours: first.firstTokens,
      peer: peers[0].firstTokens,
      peerName: names[0],
    };
    for (const run of ["first", "second"]) {
      const row = (measure: string, key: string, index: number) => ({
        measure: `${measure} in a server's ${run} run, ${harness}`,
        unit: "ms",
        ours: results.map((result) => result[run][key]),
        peer: results.map(({ peers }) => peers[index][key]),
        peerName: names[index],
      });
      yield row("Request to first model call", "start", 0);
      yield* names.map((_, index) => row("An `echo` step", "step", index));
    }
  }
};
