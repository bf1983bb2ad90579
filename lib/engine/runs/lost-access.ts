import { isAbsolute } from "node:path";
import type { Actor } from "#core/command.ts";
import { LIVE_STATUSES } from "#core/constants.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { ACCESS_CHANGED } from "#platform/access/changes.ts";
import { isHiddenRepo, maySeeRepo } from "#platform/access/repo-rights.ts";
import { loadActor } from "#platform/access/users.ts";
import { mayUseRunRepo, type RunAccess } from "#platform/access/visibility.ts";
import { watch } from "#platform/db/bus.ts";
import { lockRun } from "#platform/db/run-row.ts";
import { transaction } from "#platform/db/transaction.ts";
import { appendIn } from "#platform/record/append.ts";
import { requestStop } from "./control.ts";
import { recheckEveryBypass } from "./lost-bypass.ts";

const lostAccess = ({ name }: { name: string }): string =>
  `${name} no longer has the access to the repo that this run needs.`;

/** A run in a repo that has been removed is left to end by itself, since nobody has been refused anything. */
function hasLostAccess(actor: Actor, run: RunAccess & { thread: { otherRepos: { repo: string }[] } }): boolean {
  const { repo } = run;
  if (run.thread.otherRepos.some((other) => isHiddenRepo(actor, other.repo))) return true;
  if (repo === null || mayUseRunRepo(actor, run)) return false;
  return isAbsolute(repo) || maySeeRepo(actor, repo) || isHiddenRepo(actor, repo);
}

function stopRun(services: Services, id: string, text: string): Promise<void> {
  return transaction(services, async (tx) => {
    // Every node checks at once. The lock lets only the first of them stop the run.
    const run = await lockRun(tx, id);
    if (!run || run.stop === "hard") return;
    await appendIn(tx, id, { events: [{ type: "note", text }] });
    await requestStop(services, tx, id, { mode: "hard", by: "Switchboard" });
  });
}

async function stopRunsWithoutAccess(services: Services): Promise<undefined> {
  const live = { status: { in: [...LIVE_STATUSES] }, repo: { not: null } };
  const people = await services.db.user.findMany({
    where: { admin: false, disabledAt: null, runs: { some: live } },
    include: {
      runs: {
        where: live,
        select: {
          id: true,
          requesterId: true,
          threadId: true,
          repo: true,
          preset: true,
          channelId: true,
          thread: { select: { otherRepos: { select: { repo: true } } } },
        },
      },
    },
  });
  for (const person of people) {
    const actor = await loadActor(services, person);
    for (const run of person.runs) if (hasLostAccess(actor, run)) await stopRun(services, run.id, lostAccess(person));
  }
}

/**
 * Stops queued and live runs as soon as their requesters lose access to their repos, and takes runs out of bypass when
 * that grant is lost. Returns a function that stops watching.
 */
export function watchForLostAccess(services: Services): () => void {
  const stop = new AbortController();
  const check = (): Promise<undefined> =>
    Promise.all([recheckEveryBypass(services), stopRunsWithoutAccess(services)]).then(
      () => undefined,
      (error) => void logError("could not check the live runs' access")(error),
    );
  // It rejects only when it is stopped.
  watch(services.bus, ACCESS_CHANGED, check, stop.signal).catch(() => {});
  return () => stop.abort();
}
