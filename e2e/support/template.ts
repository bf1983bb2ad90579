import { execFileSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openIdRange, removeFolder } from "#machine/sandbox/ids.ts";

/** Creates the tests' scratch folder with an empty database for servers to copy, since creating one takes seconds. */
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
  return async () => {
    // Sandboxes leave files that belong to other ids. A server's background removal may also still be running.
    await openIdRange();
    await removeFolder(scratch).catch(() => removeFolder(scratch));
  };
}
