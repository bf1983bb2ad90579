import { defineConfig } from "vitest/config";

const e2e = {
  testTimeout: 120_000,
  hookTimeout: 120_000,
  globalSetup: "e2e/support/template.ts",
  expect: { poll: { timeout: 60_000, interval: 100 } },
};

/** With these and the `opencode1` project, CI would take more than 30 minutes. `npm run test:slow` runs them. */
const SLOW = [
  "e2e/{install,docs}.test.ts",
  "e2e/nodes/{outages,faults,killed-backup}.test.ts",
  "e2e/attach/terminal.test.ts",
  "e2e/providers/live.test.ts",
  "e2e/walls/remotes.test.ts",
];

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          include: ["{lib,components}/**/*.test.{ts,tsx}"],
          // Optimising the embedded database's WebAssembly takes longer than a test runs.
          execArgv: ["--liftoff-only"],
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      { test: { ...e2e, name: "e2e", include: ["e2e/**/*.test.ts"], exclude: SLOW } },
      { test: { ...e2e, name: "slow", include: SLOW } },
      {
        test: {
          ...e2e,
          name: "opencode1",
          include: ["e2e/conformance/*.test.ts", "e2e/providers/{wires,silence}.test.ts"],
          env: { TEST_OPENCODE_VERSION: "1" },
        },
      },
    ],
    // One more worker than CI has cores, because the tests spend much of their time waiting.
    maxWorkers: 3,
    // Deleting the tests' files takes longer than the default ten seconds.
    teardownTimeout: 120_000,
  },
});
