import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { ROOT, scratchFolder, writeFiles } from "#e2e/support/files.ts";

/** A copy of the set-up's code, so that its lock is not the one that other tests' servers take. */
async function lockedBy(holder) {
  const root = scratchFolder("lock");
  cpSync(join(ROOT, "bin"), join(root, "bin"), { recursive: true });
  const lock = join(root, ".tools/setup-lock");
  writeFiles(root, { "package.json": '{ "type": "module" }', [`.tools/setup-lock/${holder}`]: "" });
  return { root, lock, file: join(lock, String(holder)), ...(await import(join(root, "bin/setup/lock.js"))) };
}

test.each([
  ["names no process", ".DS_Store", new Date()],
  ["is from before the machine started", process.ppid, new Date(0)],
  ["has our own id", process.pid, new Date()],
])("a set-up gets past a lock that %s", async (_name, holder, written) => {
  const { lock, file, oneAtATime } = await lockedBy(holder);
  utimesSync(file, written, written);
  expect(await oneAtATime(() => "done")).toBe("done");
  expect(readdirSync(lock)).toEqual([]);
});

test("a set-up waits for one that is under way", async () => {
  const { file, oneAtATime } = await lockedBy(process.ppid);
  const working = oneAtATime(() => "done");
  expect(await Promise.race([working, sleep(200, "waiting")])).toBe("waiting");
  rmSync(file);
  expect(await working).toBe("done");
});

// The slow process stops between finding the holder dead and removing its lock, until the fast one has taken over.
// The fast one then works until the slow one has looked at the lock again, or has wrongly begun its own work.
const CONTENDER = `
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { oneAtATime } from "./bin/setup/lock.js";
const name = process.argv[2];
const waitFor = (file) => { while (!existsSync(file)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5); };
const kill = process.kill;
if (name === "slow")
  process.kill = (...args) => {
    writeFileSync(existsSync("paused") ? "resumed" : "paused", "");
    waitFor("taken");
    return kill(...args);
  };
await oneAtATime(() => {
  appendFileSync("log", name + " began\\n");
  writeFileSync(name === "fast" ? "taken" : "resumed", "");
  waitFor("resumed");
  appendFileSync("log", name + " ended\\n");
});`;

test("of two set-ups that find the same dead lock, only one takes it", async () => {
  const dead = spawn("true");
  await once(dead, "exit");
  const { root } = await lockedBy(dead.pid);
  writeFiles(root, { "contender.js": CONTENDER });
  const contend = (name) =>
    once(spawn(process.execPath, ["contender.js", name], { cwd: root, timeout: 60_000 }), "exit");
  const slow = contend("slow");
  await expect.poll(() => existsSync(join(root, "paused"))).toBe(true);
  await Promise.all([slow, contend("fast")]);
  expect(readFileSync(join(root, "log"), "utf8")).toBe("fast began\nfast ended\nslow began\nslow ended\n");
});
