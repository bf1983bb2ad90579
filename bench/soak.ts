import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { scaled } from "./options.ts";
import { megabytesOf, treeOf } from "./processes.ts";
import type { Benchmark } from "./report.ts";

const MEASURE_EVERY = scaled(1000);
const RUNS = 5 * MEASURE_EVERY;
/** This is short, so that idle workspaces are removed during the benchmark. The default is three days. */
const IDLE_HOURS = 0.005;

/**
 * Looks for leaks by measuring resource use during thousands of consecutive runs, alternating between the harnesses.
 * One run in ten has a workspace, and half of those write to it.
 */
export const soak: Benchmark = async function* () {
  const { server, model, admin, stop } = await startWorld({ config: { sandbox: { idleHours: IDLE_HOURS } } });
  async function measure() {
    await sleep(3000);
    const tree = treeOf(server.pid);
    const disk = (...args: string[]) => Number.parseInt(execFileSync("du", ["-sk", ...args]).toString(), 10) / 1024;
    return [
      ["Memory", "MB", megabytesOf(tree)],
      ["Open files", "", tree.reduce((sum, pid) => sum + readdirSync(`/proc/${pid}/fd`).length, 0)],
      ["Disk, the database aside", "MB", disk("--exclude=database", server.home)],
      ["The database, which keeps every record", "MB", disk(`${server.home}/database`)],
    ] as const;
  }

  let first;
  for (let index = 1; index <= RUNS; index++) {
    const inRepo = index % 20 < 2;
    const writes = index % 40 < 20;
    const { text, requests } = model.script(
      ...(inRepo ? [bash(writes ? `echo ${index} > count.txt` : "git log -1")] : []),
      "Done.",
    );
    const run = await admin.ask({
      text,
      channel: index % 2 ? "opencode" : "pi",
      ...(inRepo && { repo: "app", agent: writes ? "coding" : "explore" }),
    });
    if (run.status !== "succeeded") throw new Error(`Run ${index} ${run.status}: ${run.error}`);
    requests.length = 0;
    if (index % MEASURE_EVERY !== 0) continue;
    const figures = await measure();
    first ??= figures;
    for (const [place, [name, unit, ours]] of figures.entries())
      yield {
        measure: `${name}, after ${index} runs`,
        unit,
        ours,
        peer: first[place][2],
        peerName: "at the first mark",
      };
  }
  await stop();
};
