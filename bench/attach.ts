import { resultsIn } from "#e2e/support/model.ts";
import { openTerminal } from "#e2e/support/terminal.ts";
import { HARNESSES, startWorld } from "#e2e/support/world.ts";
import { type Benchmark, compareSizes, gaps, median, quickSteps, timeOnce } from "./report.ts";

const USUAL_STEPS = 20;
const STEPS = 5;

/** Times `switchboard attach` in a pseudo-terminal. Steps are timed at the model, as in `start-and-step`. */
export const attach: Benchmark = async function* () {
  const world = await startWorld();
  const { program, env, folder } = world.server;

  async function takeTimings(harness: string, last: { thread: string; reply: string }, size: number) {
    const terminal = openTerminal([process.execPath, program, "attach", last.thread], { env, cwd: folder });
    const [opening] = await timeOnce(() => terminal.shows(last.reply));
    last.reply = `Answer at ${Date.now()}.`;
    const { text, requests } = world.model.script(...quickSteps(STEPS), last.reply);
    await terminal.enter(text);
    const entered = performance.now();
    await terminal.shows(last.reply);
    const results = resultsIn(requests.at(-1));
    if (results.length < size + STEPS || !results.at(-1).includes(`step ${STEPS - 1}`))
      throw new Error(`The model lacks the thread's steps, or the new ones did not run: ${results.at(-1)}`);
    terminal.press("\x04");
    if ((await terminal.exited) !== 0) throw new Error(terminal.screen());
    return {
      [`\`switchboard attach\` to the last answer on screen, ${harness}`]: opening,
      [`Enter to first model call, attached, ${harness}`]: requests[0].at - entered,
      [`One tool step, attached, ${harness}`]: median(gaps(requests.map(({ at }) => at))),
    };
  }

  for (const harness of HARNESSES) {
    const lastIn = {};
    for (const size of [USUAL_STEPS, USUAL_STEPS * 10])
      lastIn[size] = (await world.play({ repo: "app", channel: harness }, ...quickSteps(size), "Earlier answer.")).run;
    yield* compareSizes(
      USUAL_STEPS,
      (size) => `a thread of ${size} steps`,
      (size) => takeTimings(harness, lastIn[size], size),
      2,
    );
  }
  await world.stop();
};
