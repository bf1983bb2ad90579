import { setImmediate as tick } from "node:timers/promises";
import { expect, test } from "vitest";
import { acquireFolder, isFolderInUse, workspaceFolder } from "./folders.ts";

test("a workspace's name cannot lead out of the workspaces folder", () => {
  expect(workspaceFolder({ home: "/data" }, "..")).toBe("/data/workspaces/%2E%2E");
  expect(workspaceFolder({ home: "/data" }, "github:a/b#1")).toBe("/data/workspaces/github%3Aa%2Fb%231");
});

test("a folder has one user at a time, and one who gives up waiting does not block the next", async () => {
  const release = await acquireFolder("folder");
  const impatient = new AbortController();
  const second = acquireFolder("folder", impatient.signal);
  const third = acquireFolder("folder");
  impatient.abort(new Error("Stopped"));
  await expect(second).rejects.toThrow("Stopped");
  expect(await Promise.race([third, tick("waiting")])).toBe("waiting");
  release();
  (await third)();
  await tick();
  expect(isFolderInUse("folder")).toBe(false);
});
