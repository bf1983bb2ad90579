import { execFile, execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { commit, scratchFolder } from "#e2e/support/files.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { createProject, SETUP } from "./generated-repo.ts";
import { rounds, scaled } from "./options.ts";
import { untilIdle } from "./processes.ts";
import type { Benchmark } from "./report.ts";

const THREADS = 3;
const FIRST_COMMAND = "cat newest.txt node_modules/0/0.js";

const shell = (command: string, cwd: string) => promisify(execFile)("sh", ["-ec", command], { cwd });
const megabytesIn = (...args: string[]): number =>
  Number.parseInt(String(execFileSync("du", ["-sk", ...args])), 10) / 1024;

/** Times three new threads at once on a large repo whose setup has run, with a model that answers at once. */
export const largeRepo: Benchmark = async function* () {
  const [files, installed] = [scaled(30_000), scaled(45_000)];
  const repo = createProject(files, installed);
  await shell(SETUP, repo);
  const world = await startWorld({ config: { repos: { large: { url: repo, setup: SETUP } } } });
  const workspaces = join(world.server.home, "workspaces");

  let newest = "";
  let [workspace, clone] = ["", ""];
  async function thread(): Promise<number> {
    const { run, requests } = await world.play({ repo: "large" }, bash(FIRST_COMMAND), "Done.");
    const output = requests[1]?.messages.at(-1).text ?? run.error;
    if (!output.startsWith(`${newest}\nexport`)) throw new Error(`The workspace is not up to date: ${output}`);
    workspace = join(workspaces, encodeURIComponent(run.thread));
    return requests[1].at;
  }
  async function copy(): Promise<number> {
    clone = scratchFolder("clone");
    await shell(`git clone --quiet ${repo} .; cp -a ${repo}/node_modules .; ${FIRST_COMMAND}`, clone);
    return performance.now();
  }
  /** Returns the time until the last of them has its result. The repo has a new commit each time. */
  async function atOnce(count: number, start: () => Promise<number>): Promise<number> {
    newest = crypto.randomUUID();
    commit(repo, { "newest.txt": `${newest}\n` });
    const began = performance.now();
    return Math.max(...(await Promise.all(Array.from({ length: count }, start)))) - began;
  }
  async function rest(): Promise<void> {
    // The server waits a moment before it makes spare checkouts.
    await sleep(3000);
    await untilIdle(world.server.pid, 300_000);
    await shell("sync -f .", repo);
  }

  await atOnce(1, thread);
  const [rested, busy, peer] = [[], [], []];
  for (let round = 0; round < Math.min(rounds, 3); round++) {
    await rest();
    rested.push(await atOnce(THREADS, thread));
    busy.push(await atOnce(THREADS, thread));
    await rest();
    peer.push(await atOnce(THREADS, copy));
  }
  await world.stop();

  const size = `${files.toLocaleString("en")} files, and ${installed.toLocaleString("en")} from setup`;
  const row = { unit: "ms", peer, peerName: "`git clone` and `cp -a`" };
  yield { ...row, measure: `Three new threads at once, to their first command's result: ${size}`, ours: rested };
  yield { ...row, measure: "Three more straight after, before any checkout is ready for them", ours: busy };
  const disk = { measure: "Disk for one more thread", unit: "MB", ours: megabytesIn(workspace) };
  yield { ...disk, peer: megabytesIn(clone), peerName: row.peerName };
  yield { ...disk, peer: megabytesIn("--exclude=node_modules", "--exclude=objects", clone), peerName: "Its checkout" };
};
