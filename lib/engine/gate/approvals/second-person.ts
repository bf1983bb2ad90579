import { type Actor, hasGrant } from "#core/command.ts";
import type { Services } from "#core/services.ts";
import { holdersOf } from "#platform/access/groups.ts";
import { loadActor } from "#platform/access/users.ts";
import { mayControl, type RunAccess, visibleRuns } from "#platform/access/visibility.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { listThreadAuthors } from "#platform/record/authors.ts";

const MAX_NAMES = 5;

/**
 * Whether the actor may allow a run's escalated calls. Not even an admin may allow their own. Whoever has written in
 * its thread, in this turn or an earlier one, may have asked for the call, so it is their own too.
 */
export async function mayBeSecondPerson(db: DbClient, actor: Actor, run: RunAccess & { id: string }): Promise<boolean> {
  if (run.requesterId === actor.id || !hasGrant(actor, "runs:write") || !mayControl(actor, run)) return false;
  return !(await listThreadAuthors(db, run.id)).includes(actor.name);
}

/** Returns the names of the first few people who can see a run and may allow its escalated calls. */
async function findSecondPeople(services: Services, run: RunAccess & { id: string }): Promise<string[]> {
  const { db } = services;
  const names: string[] = [];
  for (const user of await holdersOf(services, "runs:write")) {
    const actor = await loadActor(services, user);
    if (
      (await mayBeSecondPerson(db, actor, run)) &&
      (await db.run.count({ where: { id: run.id, ...visibleRuns(actor) } })) > 0
    )
      names.push(actor.name);
    if (names.length === MAX_NAMES) break;
  }
  return names;
}

/** Tells the requester whom to ask, or that the call would wait for nobody. */
export async function describeSecondPeople(services: Services, run: RunAccess & { id: string }): Promise<string> {
  const names = await findSecondPeople(services, run);
  if (names.length === 0)
    return "It needs a second person, but nobody else who holds runs:write can see this run and use its repo, apart from anyone who has written in its thread. Ask in a channel that such a person can see.";
  const list = new Intl.ListFormat("en", { type: "disjunction" }).format(names);
  return `It needs a second person${names.length === MAX_NAMES ? ", such as" : ":"} ${list}.`;
}
