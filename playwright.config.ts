import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "e2e/browser",
  testMatch: "*.spec.ts",
  globalSetup: "./e2e/support/template.ts",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  workers: 2,
  reporter: "list",
  use: { launchOptions: { executablePath: process.env.CHROMIUM } },
});
