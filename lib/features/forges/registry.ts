import { memoize } from "#core/memoize.ts";
import type { Services } from "#core/services.ts";
import { type Forge, type Forges, requireForge } from "#machine/git/forge.ts";
import type { Config } from "#platform/config/load.ts";

/** `build` returns the forges of a config. It is called again after each reload. */
export function createForges(
  { config, db }: Pick<Services, "config" | "db">,
  build: (config: Config) => Forge[],
): Forges {
  const built = memoize(build);
  const forges: Forges = {
    all: () => built(config.current),
    of(repo) {
      const matching = forges.all().filter((forge) => forge.fullNameOf(repo));
      // Two forges can share a host name, and then an SSH address fits both.
      return matching.find(({ settings }) => Object.hasOwn(settings.repos, repo.name)) ?? matching[0];
    },
    isConnected: (repo) => !!forges.of(repo)?.credentialOf(repo),
    connect: async (repo, signal) => requireForge({ forges }, repo).connect(repo, signal),
    async isInThread(threadId) {
      // A fork counts if the conversation that it copied has turns from a forge.
      const found = await db.$queryRaw<unknown[]>`
        SELECT 1 FROM threads WHERE id = ${threadId} AND origin->>'kind' = 'forge'
        UNION ALL SELECT 1 FROM runs JOIN forge_receipts ON "runId" = runs.id WHERE "threadId" = ${threadId}
        UNION ALL SELECT 1 FROM runs JOIN inherited_events ON "runId" = runs.id
          WHERE "threadId" = ${threadId} AND data->>'audience' = 'forge'
        LIMIT 1`;
      return found.length > 0;
    },
  };
  return forges;
}
