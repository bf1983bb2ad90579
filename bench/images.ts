import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import sharp from "sharp";
import { commit } from "#e2e/support/files.ts";
import { harnesses, rounds } from "./options.ts";
import { untilIdle } from "./processes.ts";
import { type Benchmark, mean, percentile } from "./report.ts";
import { commandSteps, echoSteps, startProjectWorld, timeSteps, wideProvider } from "./work.ts";

const IMAGES = 40;
/** No real model reads an image and answers sooner than this. */
const IMAGE_TURN_MS = 250;
/** The timed run pauses between steps, so that they are spread over the whole of the other run. */
const [STEPS, PAUSE_MS] = [60, 180];

/** Returns a PNG of about 2 MB, with as much grain as a photograph. */
function picture(): Promise<Buffer> {
  const noise = { type: "gaussian", mean: 128, sigma: 12 } as const;
  return sharp({ create: { width: 1250, height: 750, channels: 3, background: "gray", noise } })
    .png()
    .toBuffer();
}

/** Times one run's steps while another, on the same harness, reads forty images of 2 MB. */
export const images: Benchmark = async function* () {
  const paths = Array.from({ length: IMAGES }, (_, index) => `pictures/${index}.png`);
  const model = new Worker(new URL("image-model.ts", import.meta.url), {
    workerData: { paths, turnMs: IMAGE_TURN_MS },
  });
  const [url] = await once(model, "message");
  const world = await startProjectWorld({ providers: { seeing: wideProvider(url) } });
  commit(world.repo, Object.fromEntries(await Promise.all(paths.map(async (path) => [path, await picture()]))));
  // Fetching the repo is not what is measured.
  await timeSteps(world.model, world.on(harnesses[0], { repo: "app" }), echoSteps(1));
  const work = commandSteps(world.project, STEPS, [2]);

  for (const harness of harnesses) {
    /** `start` is called once the timed run has its sandbox. */
    async function time(start = () => {}): Promise<number[]> {
      await untilIdle(world.server.pid);
      const pause = (index: number) => Promise.all([index === 1 && start(), sleep(PAUSE_MS)]);
      return (await timeSteps(world.model, world.on(harness), work, pause)).steps.slice(1);
    }
    await timeSteps(world.model, world.on(harness), work.slice(0, 30));
    const [alone, beside] = [[], []];
    for (let round = 0; round < Math.min(rounds, 3); round++) {
      alone.push(await time());
      let reading: Promise<{ reply?: string; error?: string }>;
      beside.push(
        await time(() => {
          reading = world.on(harness, { repo: "app", model: "seeing/m" })("Look at the pictures.");
        }),
      );
      const { reply, error } = await reading;
      if (!reply?.includes("Seen.")) throw new Error(`The images were not all read: ${error ?? reply}`);
    }
    const summaries = { mean, "95th percentile": (times: number[]) => percentile(times, 0.95) };
    for (const [name, summarize] of Object.entries(summaries))
      yield {
        measure: `A step while another run reads forty 2 MB images, ${name}, ${harness}`,
        unit: "ms",
        ours: beside.map(summarize),
        peer: alone.map(summarize),
        peerName: "alone",
      };
  }
  await Promise.all([world.stop(), model.terminate()]);
};
