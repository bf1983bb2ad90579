import { defineConfig } from "vitest/config";

const e2e = {
  testTimeout: 120_000,
  hookTimeout: 120_000,
  globalSetup: "e2e/support/template.ts",
  expect: { poll: { timeout: 60_000, interval: 100 } },
};

/**
 * With these and the `repeat` and `opencode1` projects, CI would take more than 30 minutes. `npm run test:slow` runs
 * them.
 */
const SLOW = [
  "e2e/{install,docs,company-proxy,opencode-versions}.test.ts",
  "e2e/nodes/{outages,faults,killed-backup,pgbouncer,revocation,budgets,shown}.test.ts",
  "e2e/github/{mentions,requests,ship}.test.ts",
  "e2e/attach/terminal.test.ts",
  "e2e/memory/clients.test.ts",
  "e2e/providers/live.test.ts",
  "e2e/settings/nodes.test.ts",
  "e2e/walls/remotes.test.ts",
];

/** CI runs these on pi and Gitea. The `repeat` project runs them on OpenCode, GitHub and GitLab. */
const REPEATED = [
  "e2e/{connectors/connectors,memory/memory,plugins/plugins,team/team,waiting/waiting}.test.ts",
  "e2e/{forges/conformance,nodes/cluster,settings/repo-access}.test.ts",
  "e2e/providers/{clouds,wires}.test.ts",
  "e2e/walls/{branches,registries,root,walls,workspace}.test.ts",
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
      { test: { ...e2e, name: "repeat", include: REPEATED, env: { TEST_REPEAT: "1" } } },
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
