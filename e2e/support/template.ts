import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Makes the folder that all tests' files go under, with an empty database in it: creating one takes seconds. */
export default function setup() {
  const scratch = mkdtempSync(join(tmpdir(), "switchboard-test-"));
  process.env.TEST_SCRATCH = scratch;
  execFileSync(process.execPath, [join(import.meta.dirname, "../../dist/cli.js"), "runs", "list"], {
    env: {
      PATH: process.env.PATH,
      SWITCHBOARD_HOME: join(scratch, "template"),
      SWITCHBOARD_CONFIG: "/dev/null",
    },
  });
  return () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
