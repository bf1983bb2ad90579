import type { Actor } from "#core/command.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { Prisma } from "#platform/db/generated/client.ts";

/** Returns a filter for the pull requests that the actor may see: those of the runs that they can see. */
export function visiblePulls(actor: Actor): Prisma.PullRequestWhereInput {
  return { run: visibleRuns(actor), repo: { notIn: actor.repos.hidden.map(({ name }) => name) } };
}

/** Matches the pull requests that only wait for a person. */
export const READY: Prisma.PullRequestWhereInput = {
  state: "open",
  isDraft: false,
  hasConflict: false,
  checks: { in: ["passed", "none"] },
  thread: { runs: { none: { endedAt: null } } },
};
