import type { EventData } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import type { Tx } from "#platform/db/driver.ts";
import type { Prisma, Run } from "#platform/db/generated/client.ts";
import { appendIn } from "#platform/record/append.ts";
import { type Afterwards, wake } from "./steer.ts";

type Stop = EventData["stop_requested"];

declare module "#core/services.ts" {
  interface Services {
    /** `stopRunsOf`, for the folders that this one builds on. */
    stopRunsOf(tx: Tx, userId: string, by: string): Promise<Afterwards[]>;
  }
}

/** Asks a run and its children to stop. Answers nothing if it has ended. A hard stop is never made soft again. */
export async function requestStop(
  services: Services,
  tx: Tx,
  id: string,
  stop: Stop,
): Promise<Afterwards[] | undefined> {
  if (!(await appendIn(tx, id, { events: [{ type: "stop_requested", ...stop }] }))) return undefined;
  await tx.$executeRaw`UPDATE runs SET stop = ${stop.mode} WHERE id = ${id} AND stop IS DISTINCT FROM 'hard'`;
  const run = await tx.run.findUniqueOrThrow({ where: { id } });
  return [await wake(services, tx, run), ...(await stopChildren(services, tx, run, stop))];
}

async function stopAll(services: Services, tx: Tx, where: Prisma.RunWhereInput, stop: Stop): Promise<Afterwards[]> {
  const live = await tx.run.findMany({ where: { ...where, endedAt: null }, orderBy: { id: "asc" } });
  const afterwards: Afterwards[] = [];
  for (const { id } of live.filter((run) => run.stop !== "hard"))
    afterwards.push(...((await requestStop(services, tx, id, stop)) ?? []));
  return afterwards;
}

export function stopChildren(services: Services, tx: Tx, parent: Run, stop: Stop): Promise<Afterwards[]> {
  return stopAll(services, tx, { parentId: parent.id }, stop);
}

/** For someone who is being disabled: a live run would go on acting with their grants. */
export function stopRunsOf(services: Services, tx: Tx, userId: string, by: string): Promise<Afterwards[]> {
  return stopAll(services, tx, { requesterId: userId, parentId: null }, { mode: "hard", by });
}
