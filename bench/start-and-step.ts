import { once } from "node:events";
import { HARNESSES } from "#core/constants.ts";
import { startWorld } from "#e2e/support/world.ts";
import { BARE, sandboxedPi } from "./peers.ts";
import { type Benchmark, gaps, median, quickSteps } from "./report.ts";

const ROUNDS = 5;
const STEPS = 30;

/** Takes times at the model. A start is from the request to the first call, and a step is from one call to the next. */
export const startAndStep: Benchmark = async function* () {
  const world = await startWorld();

  async function time(ask: (text: string) => Promise<unknown>) {
    const { text, requests } = world.model.script(...quickSteps(STEPS), "Done.");
    const began = performance.now();
    await ask(text);
    const outputs = requests.at(-1)?.messages.filter(({ role }) => role === "tool") ?? [];
    if (!outputs[STEPS - 1]?.text.includes(`step ${STEPS - 1}`))
      throw new Error(`The commands did not run: ${outputs[0]?.text}`);
    return { start: requests[0].at - began, step: median(gaps(requests.map(({ at }) => at))) };
  }

  for (const harness of HARNESSES) {
    const bare = BARE[harness](world.model.url);
    const peers = harness === "pi" ? [bare, sandboxedPi(world.model.url)] : [bare];
    const rounds = [];
    for (let round = 0; round <= ROUNDS; round++) {
      const times = [await time((text) => world.admin.ask({ text, repo: "app", channel: harness }))];
      for (const peer of peers) times.push(await time((text) => once(peer.launch(text, world.repo), "exit")));
      rounds.push(times);
    }
    // The first round is only a warm-up.
    const of = (side: number, key: string) => median(rounds.slice(1).map((times) => times[side][key]));
    const row = (measure: string, key: string, index: number) => ({
      measure: `${measure}, ${harness}`,
      unit: "ms",
      ours: of(0, key),
      peer: of(index + 1, key),
      peerName: peers[index].name,
    });
    yield row("Request to first model call", "start", 0);
    yield* peers.map((_, index) => row("One tool step", "step", index));
  }
  await world.stop();
};
