import { join } from "node:path";
import type { System } from "../root/systems.ts";
import { runBuildStep } from "./customize.ts";

/** Runs a script in a read-only copy of the default base, which no agent has changed, and returns what it prints. */
export async function askSystem({ root }: System, script: string, timeoutMs: number): Promise<string> {
  let output = "";
  await runBuildStep({
    mounts: [
      ...["usr", "etc", "var"].flatMap((name) => ["--ro-bind", join(root, name), `/${name}`]),
      ...["bin", "sbin", "lib", "lib64"].flatMap((name) => ["--symlink", `usr/${name}`, `/${name}`]),
    ],
    env: { HOME: "/tmp", SCRIPT: script },
    script: `cd /tmp; timeout -s KILL ${timeoutMs / 1000} sh -c "$SCRIPT" 2>/dev/null || true`,
    onOutput(text) {
      output += text;
    },
  });
  return output;
}
