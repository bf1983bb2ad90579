import { feature } from "#core/feature.ts";
import { sandboxChecks } from "#machine/sandbox/checks.ts";
import { basesSaved } from "./bases.ts";
import { runDiff } from "./commands/diff.ts";
import { keepHouse } from "./housekeeping.ts";

export const workspace = feature({
  commands: [runDiff],

  async start(services) {
    const stopKeepingHouse = services.alone ? undefined : keepHouse(services);
    return async () => {
      await stopKeepingHouse?.();
      await basesSaved();
    };
  },

  checks: async (services) => sandboxChecks(services),
});
