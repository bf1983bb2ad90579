// `npm run test:unit`: the tests beside the code that need no build, database or other program. `npm test` runs them all.
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{lib,components}/**/*.test.{ts,tsx}"],
    exclude: [
      // These start a database.
      "**/*.db.test.ts",
      "lib/engine/runs/spend.test.ts",
      "lib/features/memory/store.test.ts",
      "lib/platform/access/{admitted-migration,channels}.test.ts",
      // These start a sandbox or other programs.
      "lib/engine/tools/files.test.ts",
      "lib/machine/egress/proxy.test.ts",
      "lib/machine/egress/registries/{discover,proxy}.test.ts",
      "lib/machine/sandbox/sandbox.test.ts",
      "lib/machine/workspace/workspace.test.ts",
    ],
    // Loading modules takes most of the time, so test files share them.
    isolate: false,
    testTimeout: 30_000,
  },
});
