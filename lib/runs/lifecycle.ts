import type { Preset } from "#core/live-run.ts";
import type { Services } from "#core/services.ts";
import { attempt } from "./attempt/attempt.ts";
import { finish, type Outcome } from "./finish.ts";
import { type RunRow, withNames } from "./view.ts";

/** Looks at where a run stands and takes its next step. It answers nothing while it waits, holding no worker, until it is queued again. */
export type Workflow = (services: Services, run: RunRow) => Promise<Outcome | undefined>;

declare module "#core/feature.ts" {
  interface Feature {
    /** By built-in agent, for agents that have no model of their own. */
    workflows?: Record<string, Workflow>;
  }
}

const MAX_HOST_LOSSES = 3;

/** Raising the attempt fences whichever worker had the run before. */
async function claim({ db }: Services, id: string): Promise<RunRow | undefined> {
  const claimed =
    await db.$executeRaw`UPDATE runs SET attempt = attempt + 1, "startedAt" = coalesce("startedAt", now()),
    status = CASE WHEN status = 'queued' THEN 'running' ELSE status END WHERE id = ${id} AND "endedAt" IS NULL`;
  return claimed === 0 ? undefined : db.run.findUniqueOrThrow({ where: { id }, include: withNames });
}

/** Works on a run until it ends. False if it was let go unfinished, for another worker to take. */
export async function work(services: Services, id: string, leaving: AbortSignal): Promise<boolean> {
  for (let losses = 0; !leaving.aborted; ) {
    const run = await claim(services, id);
    if (!run) return true;

    const { base } = run.preset as unknown as Preset;
    const workflow = services.features.map(({ workflows }) => workflows?.[base]).find(Boolean);
    const ending = await (workflow ? workflow(services, run) : attempt(services, run, leaving));
    if (ending === undefined || ending === "taken") return true;
    if (ending === "released") return false;
    if (ending === "host-lost" && ++losses < MAX_HOST_LOSSES) continue;

    const outcome: Outcome =
      ending === "host-lost"
        ? { status: "failed", error: `The ${run.harness} host stopped ${losses} times during this run.` }
        : ending;
    if (await finish(services, run, outcome)) return true;
    const current = await services.db.run.findUnique({ where: { id }, select: { attempt: true } });
    if (current?.attempt !== run.attempt) return true;
  }
  return false;
}
