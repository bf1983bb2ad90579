import { hasGrant } from "#core/command.ts";
import { LIVE_STATUSES } from "#core/constants.ts";
import { type NewEvent, ofType, warning } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { withGroupGrants } from "#platform/access/groups.ts";
import { toActor } from "#platform/access/users.ts";
import { lockRun } from "#platform/db/run-row.ts";
import { type Transaction, transaction } from "#platform/db/transaction.ts";
import { appendIn } from "#platform/record/append.ts";
import { readEvents } from "#platform/record/read.ts";
import { wake } from "./control.ts";

/** A child run copies its parent's mode, so it leaves bypass too. */
async function leaveBypass(services: Services, tx: Transaction, id: string, name: string): Promise<void> {
  const events: NewEvent[] = [
    { type: "mode_changed", mode: "default", by: "Switchboard" },
    warning(`This run went from bypass to default mode, because ${name} no longer holds the gate:bypass grant.`),
  ];
  if (!(await appendIn(tx, id, { events }))) return;
  await wake(services, tx, await tx.run.update({ where: { id }, data: { mode: "default" } }));
  const children = await tx.run.findMany({ where: { parentId: id, mode: "bypass" }, orderBy: { id: "asc" } });
  for (const child of children) await leaveBypass(services, tx, child.id, name);
}

/**
 * Puts a run in default mode if the person who put it in bypass has lost the grant. Returns whether the run may stay in
 * bypass.
 */
export function recheckBypass(services: Services, id: string): Promise<boolean> {
  return transaction(services, async (tx) => {
    // Every node checks at once. The lock lets only the first of them change the mode.
    if (!(await lockRun(tx, id))) return false;
    const { mode, requester } = await tx.run.findUniqueOrThrow({ where: { id }, include: { requester: true } });
    if (mode !== "bypass") return false;
    const changes = ofType(await readEvents(tx, id, { types: ["mode_changed"] }), "mode_changed");
    const name = changes.at(-1)?.by ?? requester.name;
    const person = await tx.user.findUnique({ where: { name } });
    if (
      person &&
      !person.disabledAt &&
      hasGrant(toActor(await withGroupGrants({ db: tx, config: services.config }, person)), "gate:bypass")
    )
      return true;
    await leaveBypass(services, tx, id, name);
    return false;
  });
}

export async function recheckEveryBypass(services: Services): Promise<void> {
  const where = { status: { in: [...LIVE_STATUSES] }, mode: "bypass" };
  for (const { id } of await services.db.run.findMany({ where, select: { id: true } }))
    await recheckBypass(services, id);
}
