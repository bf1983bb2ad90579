import type { EventData } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import type { Tx } from "#db/driver.ts";
import type { Run } from "#db/generated/client.ts";
import { appendIn } from "#record/append.ts";
import { type Afterwards, wake } from "./steer.ts";

type Stop = EventData["stop_requested"];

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

export async function stopChildren(services: Services, tx: Tx, parent: Run, stop: Stop): Promise<Afterwards[]> {
  const children = await tx.run.findMany({ where: { parentId: parent.id, endedAt: null }, orderBy: { id: "asc" } });
  const afterwards: Afterwards[] = [];
  for (const child of children.filter((child) => child.stop !== "hard"))
    afterwards.push(...((await requestStop(services, tx, child.id, stop)) ?? []));
  return afterwards;
}
