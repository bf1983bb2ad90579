import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Env } from "#core/env.ts";
import { spawnConfined } from "#machine/sandbox/bubblewrap.ts";
import { baseMounts, SYSTEM_PATH } from "#machine/sandbox/layout.ts";
import { addTrustedSystem, PROBE_TIMEOUT_MS } from "./discover.ts";

/** Folders of programs that no sandbox can write. */
export interface Toolchains {
  /** Mounted at the same path. */
  toolchains: readonly string[];
  /** Keyed by their path in the sandbox. */
  mounts?: Record<string, string>;
}

/** Lets the package managers in these folders name their registries. They run with no repo and no network. */
export function trustToolchains(env: Env, { toolchains, mounts }: Toolchains): void {
  const folders = Object.entries({ ...Object.fromEntries(toolchains.map((folder) => [folder, folder])), ...mounts });
  if (folders.length === 0) return;
  const path = [...folders.flatMap(([inside]) => [join(inside, "bin"), inside]), SYSTEM_PATH].join(":");
  addTrustedSystem(env, folders.map(([, outside]) => outside).join(":"), async (script) => {
    const child = spawnConfined({
      mounts: [
        ...baseMounts(env),
        ...folders.flatMap(([inside, outside]) => ["--dir", inside, "--ro-bind", outside, inside]),
      ],
      cwd: "/tmp",
      env: { HOME: "/tmp", PATH: path },
      command: ["/bin/sh", "-c", script],
    });
    const timer = setTimeout(() => child.kill("SIGKILL"), PROBE_TIMEOUT_MS);
    child.stdin.end();
    child.stderr.resume();
    const [output] = await Promise.all([text(child.stdout), once(child, "close")]).finally(() => clearTimeout(timer));
    return output;
  });
}
