import { once } from "node:events";
import { HARNESSES } from "#core/words.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#scripted/script.ts";
import { BARE } from "./peers.ts";
import { type Benchmark, median } from "./report.ts";

const ROUNDS = 9;
const STEPS = 30;

/** Both are timed at the model: from the request to its first call, and from each call to the next. */
export const startAndStep: Benchmark = async function* () {
  const world = await startWorld();
  const steps = [...Array.from({ length: STEPS }, (_, index) => bash(`true ${index}`)), "Done."];

  async function time(ask: (text: string) => Promise<unknown>): Promise<{ start: number; step: number }> {
    const { text, requests } = world.model.script(...steps);
    const began = performance.now();
    await ask(text);
    const times = requests.map(({ at }) => at);
    if (times.length !== steps.length)
      throw new Error(`Expected ${steps.length} model calls, and saw ${times.length}.`);
    return {
      start: (times[0] ?? 0) - began,
      step: median(times.slice(1).map((at, index) => at - (times[index] ?? 0))),
    };
  }

  for (const harness of HARNESSES) {
    const peer = BARE[harness](world.model.url);
    const rounds = [];
    for (let round = 0; round <= ROUNDS; round++) {
      const ours = await time((text) => world.admin.ask({ text, repo: "app", channel: harness }));
      rounds.push({ ours, peer: await time((text) => once(peer.launch(text, world.repo), "exit")) });
    }
    // The first round warms both up.
    const counted = rounds.slice(1);
    for (const [key, measure] of [
      ["start", "Request to first model call"],
      ["step", "One tool step"],
    ] as const) {
      const of = (side: "ours" | "peer"): number => median(counted.map((round) => round[side][key]));
      yield { measure: `${measure}, ${harness}`, unit: "ms", ours: of("ours"), peer: of("peer"), peerName: peer.name };
    }
  }
  await world.stop();
};
