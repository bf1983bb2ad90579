import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { commit, git, scratchFolder } from "#e2e/support/files.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { barePi } from "./peers.ts";
import { type Benchmark, median } from "./report.ts";

const FILES = 10_000;
const ROUNDS = 3;
const MODEL_MS = 1000;
const BETWEEN_REQUESTS_MS = 4000;

export const largeRepo: Benchmark = async function* () {
  const file = (index: number) => [
    `src/${index % 200}/${index}.txt`,
    randomBytes(2000).toString("hex").replace(/.{80}/g, "$&\n"),
  ];
  const world = await startWorld({
    files: Object.fromEntries(Array.from({ length: FILES }, (_, index) => file(index))),
  });
  git(world.repo, "gc", "--quiet");
  const peer = barePi(world.model.url);

  async function time(ask: (text: string) => Promise<unknown>) {
    const { text, requests } = world.model.script(() => sleep(MODEL_MS, bash("cat newest.txt")), "Done.");
    await sleep(BETWEEN_REQUESTS_MS);
    const began = performance.now();
    await ask(text);
    if (!requests[1].messages.at(-1).text.includes(newest)) throw new Error("The checkout was not up to date.");
    return requests[1].at - began;
  }
  async function cloneAndRun(text: string) {
    const folder = scratchFolder("clone");
    await promisify(execFile)("git", ["clone", "--quiet", `file://${world.repo}`, folder]);
    await once(peer.launch(text, folder), "exit");
  }

  let newest = "";
  const [ours, theirs] = [[], []];
  for (let round = 0; round <= ROUNDS; round++) {
    newest = `round ${round}`;
    commit(world.repo, { "newest.txt": newest });
    ours.push(await time((text) => world.admin.ask({ text, repo: "app" })));
    theirs.push(await time(cloneAndRun));
  }
  await world.stop();
  const measure = "Request to first command's result: 10,000 files, a model that takes 1 s";
  yield {
    measure,
    unit: "ms",
    ours: median(ours.slice(1)),
    peer: median(theirs.slice(1)),
    peerName: `\`git clone\`, then ${peer.name}`,
  };
};
