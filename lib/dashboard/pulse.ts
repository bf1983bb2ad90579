import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { requireActor } from "#access/request-actor.ts";
import { visibleRuns } from "#access/visibility.ts";
import { type Context, command } from "#core/command.ts";
import type { Route } from "#core/feature.ts";
import { LIVE_STATUSES } from "#core/words.ts";
import { watch } from "#db/bus.ts";
import { ANY_RUN } from "#record/topics.ts";
import { eventStream } from "./event-stream.ts";

/** What every open page follows. */
export interface Pulse {
  approvals: number;
  /** Changes when a run that the viewer can see starts, changes status or is held. */
  version: string;
}

const MAX_LIVE = 500;
/** Busy runs nudge many times a second. */
const REST_MS = 750;

async function readPulse({ db, actor }: Pick<Context, "db" | "actor">): Promise<Pulse> {
  const visible = visibleRuns(actor);
  const newest = { select: { id: true, status: true }, orderBy: { id: "desc" } } as const;
  const state = await Promise.all([
    db.approval.findMany({ where: { status: "pending", run: visible }, ...newest }),
    db.run.findMany({ where: { status: { in: [...LIVE_STATUSES] }, ...visible }, ...newest, take: MAX_LIVE }),
    db.run.findFirst({ where: visible, ...newest }),
  ]);
  return { approvals: state[0].length, version: hash("sha256", JSON.stringify(state), "base64url") };
}

export const pulse = command({
  name: "dashboard.pulse",
  summary: "Count what is waiting, and mark the state of the runs",
  internal: true,
  input: z.strictObject({}),
  run: readPulse,
});

export const pulseStream: Route = async (services, request) => {
  let actor = await requireActor(services, request);
  async function recheck(): Promise<void> {
    actor = await requireActor(services, request);
  }
  return eventStream(request, recheck, (send, signal) => {
    let sent = "";
    async function look(): Promise<undefined> {
      const now = await readPulse({ db: services.db, actor });
      if (now.version !== sent) send("pulse", now);
      sent = now.version;
      await sleep(REST_MS, undefined, { signal });
    }
    return watch(services.bus, ANY_RUN, look, signal);
  });
};
