import { basename, join } from "node:path";
import type { Services } from "#core/services.ts";
import { askSystem } from "#machine/sandbox/base/ask.ts";
import { SYSTEM_PATH } from "#machine/sandbox/host-system.ts";
import { runSandboxScript } from "#machine/sandbox/script.ts";
import { systemOf } from "#machine/sandbox/system.ts";
import { addTrustedSystem, discoverRegistriesOf, PROBE_TIMEOUT_MS } from "./discover.ts";

/** A repo may ask for any conda-forge package, and any package could hold a program named like a package manager. */
const TRUSTED_TOOLS = ["node", "python", "go", "rust", "ruby", "java", "maven", "gradle"];

/** Folders of programs that no sandbox can write. */
export interface Toolchains {
  /** Mounted at the same path. */
  toolchains: readonly string[];
  /** Keyed by their path in the sandbox. */
  mounts?: Record<string, string>;
}

/** Lets the package managers in the default base and in these folders name their registries. They run with no repo and no network. */
export async function trustToolchains(services: Services, { toolchains, mounts = {} }: Toolchains): Promise<void> {
  const { base } = systemOf(services);
  if (base) addTrustedSystem(services.env, base.id, (script) => askSystem(base, script, PROBE_TIMEOUT_MS));
  const trusted = Object.entries(mounts).filter(([inside]) => TRUSTED_TOOLS.includes(basename(inside)));
  const readOnly = Object.fromEntries([...toolchains.map((folder) => [folder, folder] as const), ...trusted]);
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
  // Gradle's wrapper gives up on a download after ten seconds, so its request cannot wait for the slowest probe.
  if (trusted.some(([inside]) => basename(inside) === "gradle")) await discoverRegistriesOf(services, "gradle");
}
