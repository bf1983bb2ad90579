import { feature } from "#core/feature.ts";
import { sandboxChecks } from "#machine/sandbox/checks.ts";
import { waitForBases } from "./bases.ts";
import { runDiff } from "./commands/diff.ts";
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
    };
  },

  checks: async (services) => sandboxChecks(services),
});
