import { join } from "node:path";
import type { Services } from "#core/services.ts";
import { askSystem } from "#machine/sandbox/base/ask.ts";
import { SYSTEM_PATH } from "#machine/sandbox/host-system.ts";
import { runSandboxScript } from "#machine/sandbox/script.ts";
import { systemOf } from "#machine/sandbox/system.ts";
import { addTrustedSystem, PROBE_TIMEOUT_MS } from "./discover.ts";

/** Folders of programs that no sandbox can write. */
export interface Toolchains {
  /** Mounted at the same path. */
  toolchains: readonly string[];
  /** Keyed by their path in the sandbox. */
  mounts?: Record<string, string>;
}

/** Lets the package managers in the default base and in these folders name their registries. They run with no repo and no network. */
export function trustToolchains(services: Services, { toolchains, mounts }: Toolchains): void {
  const { base } = systemOf(services);
  if (base) addTrustedSystem(services.env, base.id, (script) => askSystem(base, script, PROBE_TIMEOUT_MS));
  const readOnly = { ...Object.fromEntries(toolchains.map((folder) => [folder, folder])), ...mounts };
  const folders = Object.keys(readOnly);
  if (folders.length === 0) return;
  const PATH = [...folders.flatMap((folder) => [join(folder, "bin"), folder]), SYSTEM_PATH].join(":");
  addTrustedSystem(services.env, Object.values(readOnly).join(":"), (script) =>
    runSandboxScript(services, {
      name: "Asking a package manager for its registry",
      // Some probes succeed by failing.
      script: `sh -c "$PROBE" || true`,
      readOnly,
      writable: {},
      env: { PATH, PROBE: script },
      signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
    }),
  );
}
