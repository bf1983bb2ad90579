import { feature } from "#core/feature.ts";
import { waitForBases } from "#machine/history/bases.ts";
import { runDiff } from "#machine/history/diff-command.ts";
import { dropStores } from "#machine/history/store.ts";
import { sandboxChecks } from "#machine/sandbox/checks.ts";
import { followDeletions } from "./deleted.ts";
import { startHousekeeping } from "./housekeeping.ts";

export const workspace = feature({
  commands: [runDiff],

  async start(services) {
    const stopFollowing = await followDeletions(services);
    const stopKeepingHouse = services.alone ? undefined : startHousekeeping(services);
    return async () => {
      await stopFollowing();
      await stopKeepingHouse?.();
      await waitForBases();
      dropStores(services);
    };
  },

  checks: async (services) => sandboxChecks(services),
});
