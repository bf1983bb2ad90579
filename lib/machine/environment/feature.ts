import { feature } from "#core/feature.ts";
import { findProgram } from "#machine/sandbox/bubblewrap.ts";
import { stopChecks } from "./check.ts";
import { checkRepo } from "./commands/check.ts";
import { setRepo } from "./commands/set.ts";
import { showRepo } from "./commands/show.ts";
import { NO_MICROMAMBA } from "./toolchains/conda.ts";

export const environment = feature({
  commands: [showRepo, setRepo, checkRepo],
  start: async () => stopChecks,
  // Many repos need no toolchain, so a server without micromamba is not broken.
  checks: async () => [
    {
      name: "toolchains",
      ok: true,
      detail: findProgram("micromamba")
        ? "micromamba installs them from conda-forge."
        : `Repos get only the system's own tools. ${NO_MICROMAMBA}`,
    },
  ],
});
