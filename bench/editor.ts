import { spawnSync } from "node:child_process";
import { openEditor } from "#e2e/support/editor.ts";
import { startWorld } from "#e2e/support/world.ts";
import { alternatingMedians, type Benchmark, compareSizes, quickSteps, timeOnce } from "./report.ts";

const USUAL_RUNS = 10;
const STEPS = 2;
const SENTENCE = "The sum adds its operands now.";

/** Times `switchboard acp` as the protocol's official client sees it. */
export const editor: Benchmark = async function* () {
  const world = await startWorld();
  async function start(): Promise<number> {
    const from = performance.now();
    const opened = await openEditor(world);
    await opened.start();
    const took = performance.now() - from;
    opened.child.kill();
    return took;
  }
  const bare = async () => (await timeOnce(async () => spawnSync(process.execPath, ["-e", "0"])))[0];
  const [ours, peer] = await alternatingMedians(9, [start, bare]);
  yield {
    measure: "`switchboard acp`, from its start to an open session",
    unit: "ms",
    ours,
    peer,
    peerName: "`node -e 0`",
  };

  const opened = await openEditor(world);
  async function prompt(session, reply: string): Promise<{ first: number; last: number }> {
    const before = session.of("agent_message_chunk").length;
    const shownBefore = session.text().length;
    const from = performance.now();
    await session.prompt(world.model.script(reply).text);
    const last = performance.now() - from;
    if (!session.text().slice(shownBefore).includes(reply)) throw new Error("The editor did not get the reply.");
    return { first: session.of("agent_message_chunk")[before].at - from, last };
  }
  async function newThread(characters: number) {
    const { first, last } = await prompt(await opened.start(), SENTENCE.repeat(characters / SENTENCE.length));
    return { "An editor's prompt to its first update": first, "An editor's prompt to its turn's end": last };
  }
  yield* compareSizes(3000, (size) => `a reply of ${size.toLocaleString("en-US")} characters`, newThread, 5);

  const threads = {};
  for (const runs of [USUAL_RUNS, USUAL_RUNS * 10]) {
    const session = await opened.start();
    for (let run = 0; run < runs; run++) await session.prompt(world.model.script(...quickSteps(STEPS), "Done.").text);
    threads[runs] = session.id;
  }
  opened.child.kill();
  async function oldThread(runs: number) {
    const { load, child } = await openEditor(world);
    const [loading, session] = await timeOnce(() => load(threads[runs]));
    const shown = session.of("tool_call_update").filter(({ status }) => status === "completed").length;
    if (shown !== runs * STEPS) throw new Error(`The editor was shown ${shown} of ${runs * STEPS} calls.`);
    const { first } = await prompt(session, SENTENCE);
    child.kill();
    return { "An editor loads a thread": loading, "The next prompt to its first update": first };
  }
  yield* compareSizes(USUAL_RUNS, (runs) => `${runs} runs`, oldThread);
  await world.stop();
};
