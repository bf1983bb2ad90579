import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { serialByKey } from "./serial.ts";

test("shared tasks run together, and never pass a task that runs alone", async () => {
  const enqueue = serialByKey();
  const running = new Map();
  for (const name of ["read1", "read2", "write", "read3"]) {
    const task = () => new Promise((_resolve, reject) => running.set(name, reject));
    enqueue("key", task, { shared: name !== "write" }).catch(() => running.delete(name));
  }
  async function runningAfter(name) {
    running.get(name)?.();
    await setImmediate();
    return [...running.keys()];
  }
  expect(await runningAfter()).toEqual(["read1", "read2"]);
  expect(await runningAfter("read2")).toEqual(["read1"]);
  expect(await runningAfter("read1")).toEqual(["write"]);
  expect(await runningAfter("write")).toEqual(["read3"]);
});
