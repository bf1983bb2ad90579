import { defineConfig } from "@playwright/test";

const SECOND = /(details|settings|team|trust|eyes|first-run|integrations)\.spec\.ts$/;

/**
 * Chromium loads the address bar's popups as two more pages in each window, which costs more than many a test.
 * This list replaces Playwright's own, so it repeats the entries that affect navigation and input.
 */
const UNUSED_FEATURES = [
  ...["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "AimEnabled"],
  ...["AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "PaintHolding", "MediaRouter"],
  ...["HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "AvoidCorsURLLoaderRestartOnRedirect", "OptimizationHints"],
];

export default defineConfig({
  testDir: "e2e/browser",
  // Starting a server and its hosts takes longer than most tests. So the files of a project share one, and run on it in
  // the order of their names. The two projects take about as long as each other.
  projects: [
    { name: "first", testIgnore: SECOND, workers: 1 },
    { name: "second", testMatch: SECOND, workers: 1 },
  ],
  globalSetup: "./e2e/support/template.ts",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  workers: 2,
  reporter: "list",
  use: {
    // Without a graphics card, each frame of a spinner costs CPU time that the servers need.
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: ["--disable-gpu", `--disable-features=${UNUSED_FEATURES}`],
    },
  },
});
