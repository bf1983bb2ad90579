import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT, scratchFolder } from "#e2e/support/files.ts";
import { startWorld, UNDER_TEST } from "#e2e/support/world.ts";

let world;

beforeAll(async () => {
  // The copy is laid out as an installed package, since a checkout would build the relay again.
  const root = scratchFolder("broken");
  const packed = join(root, "packed");
  for (const name of ["bin", "package.json"]) cpSync(join(ROOT, name), join(root, name), { recursive: true });
  for (const name of ["dist", "prisma", "package.json"])
    cpSync(join(ROOT, name), join(packed, name), { recursive: true });
  for (const name of ["node_modules", ".next"]) symlinkSync(join(ROOT, name), join(packed, name));
  mkdirSync(join(root, ".tools"));
  for (const relay of ["dist/pi/main.mjs", "dist/opencode/index.js", "dist/opencode1/plugin.js"])
    writeFileSync(join(packed, relay), 'throw new Error("damaged relay");');
  world = await startWorld({ root });
});
afterAll(() => world?.stop());

test.each(UNDER_TEST)("a %s host whose relay is broken gets no run", async (channel) => {
  const { run, requests } = await world.play({ channel, repo: "app" }, "Never said.");
  expect(run.status).toBe("failed");
  expect(run.error).toMatch(/did not start|did not load the relay/);
  expect(requests).toEqual([]);
});
