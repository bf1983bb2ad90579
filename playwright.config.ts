import { globSync } from "node:fs";
import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "e2e/browser",
  // A project never shares a worker, so each file gets its own server and cannot depend on which files ran before it.
  projects: globSync("*.spec.ts", { cwd: `${import.meta.dirname}/e2e/browser` })
    .sort()
    .map((file) => ({ name: file.replace(".spec.ts", ""), testMatch: file })),
  globalSetup: "./e2e/support/template.ts",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  workers: 2,
  reporter: "list",
  use: { launchOptions: { executablePath: process.env.CHROMIUM } },
});
