import { harnesses, rounds } from "./options.ts";
import { peersOf } from "./peers.ts";
import { untilIdle } from "./processes.ts";
import { type Benchmark, mean } from "./report.ts";
import { inClone, sessionSteps, startProjectWorld, timeSteps } from "./work.ts";

const [FROM, STEPS] = [40, 60];
const KINDS = { "Steps 40 to 60": /./, "The commands among them": /bash/, "The reads and edits": /read|edit/ };

/** Times the late steps of a session of a real size, which is the first run of a new server in each round. */
export const realWork: Benchmark = async function* () {
  for (const harness of harnesses) {
    const sides = new Map<string, number[][]>();
    let work = [];
    for (let round = 0; round < rounds; round++) {
      const world = await startProjectWorld();
      work = sessionSteps(world.project, STEPS);
      const peers = peersOf(harness, world.model.url).map((peer) => [peer.name, inClone(peer)] as const);
      for (const [name, ask] of [["ours", world.on(harness)] as const, ...peers]) {
        const { steps } = await timeSteps(world.model, ask, work);
        sides.set(name, [...(sides.get(name) ?? []), steps]);
        await untilIdle(world.server.pid);
      }
      await world.stop();
    }
    for (const peerName of [...sides.keys()].slice(1))
      for (const [measure, tools] of Object.entries(KINDS)) {
        const counts = (_: number, index: number) => index >= FROM && tools.test(work[index].response.calls[0].tool);
        const of = (side: string) => sides.get(side).map((steps) => mean(steps.filter(counts)));
        yield { measure: `${measure}, ${harness}`, unit: "ms", ours: of("ours"), peer: of(peerName), peerName };
      }
  }
};
