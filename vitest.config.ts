import { defineConfig } from "vitest/config";

const e2e = {
  testTimeout: 120_000,
  hookTimeout: 120_000,
  globalSetup: "e2e/support/template.ts",
  expect: { poll: { timeout: 60_000, interval: 100 } },
};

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
      { test: { ...e2e, name: "e2e", include: ["e2e/**/*.test.ts"] } },
      {
        test: {
          ...e2e,
          name: "opencode1",
          include: ["e2e/conformance/*.test.ts", "e2e/providers/{wires,silence}.test.ts"],
          // OpenCode 1 starts slowly, and these files start it many times.
          exclude: process.env.TEST_SLOW ? [] : ["**/{restarts,wires}.test.ts"],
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
