// A model that asks for one image after another. It has a thread of its own, so that reading its large requests does not
// hold up the model of the run that is being timed.
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { call } from "#features/demo/scripted/script.ts";
import { startScriptedModel } from "#features/demo/scripted/server.ts";

const { paths, turnMs } = workerData;

const { url } = await startScriptedModel(async ({ messages, body }) => {
  const done = messages.filter(({ role }) => role === "tool").length;
  const blocks = body.messages.at(-1).content;
  const shown = [blocks].flat().flatMap((block) => [block, block.content].flat());
  if (done > 0 && !shown.some((block) => block?.source?.data.length > 100_000)) return { text: "An image is missing." };
  await sleep(turnMs);
  const usage = { input: 2000 * (done + 1) };
  return done < paths.length ? { ...call("read", { path: paths[done] }), usage } : { text: "Seen.", usage };
});
parentPort.postMessage(url);
