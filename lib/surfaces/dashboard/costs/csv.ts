import { z } from "zod";
import { toCost } from "#core/cost.ts";
import type { Route } from "#core/feature.ts";
import { parseInput } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import { headline } from "#core/text.ts";
import { type RunRow, withRequesterAndChannel } from "#engine/runs/view.ts";
import { requireActor } from "#platform/access/request-actor.ts";
import { download } from "../download.ts";
import { outcomeRows } from "./outcomes-csv.ts";
import { lastDays, period, runsSince } from "./period.ts";
import { listSpendByModel } from "./sql.ts";

const BATCH = 500;

const query = period.extend({ of: z.enum(["runs", "pulls"]).default("runs") });

const COLUMNS: Record<string, (run: RunRow) => string | number | null | undefined> = {
  run: (run) => run.id,
  created: (run) => run.createdAt.toISOString(),
  status: (run) => run.status,
  person: (run) => run.requester.name,
  channel: (run) => run.channel?.name,
  repo: (run) => run.repo,
  agent: (run) => run.agent,
  harness: (run) => run.harness,
  model: (run) => run.model,
  seconds: ({ startedAt, endedAt }) => startedAt && endedAt && (endedAt.getTime() - startedAt.getTime()) / 1000,
  input_tokens: (run) => run.inputTokens,
  output_tokens: (run) => run.outputTokens,
  cache_read_tokens: (run) => run.cacheReadTokens,
  cache_write_tokens: (run) => run.cacheWriteTokens,
  cost_usd: (run) => toCost(run).costUsd?.toFixed(6) ?? "unknown",
  cost_is_floor: (run) => String(run.costIsFloor),
  request: (run) => headline(run.request, 200),
};

/**
 * Splits each run that used a fallback into one row per model. Only the first row has the duration, so that every
 * column can be summed.
 */
async function splitByModel({ sql }: Services, runs: RunRow[]): Promise<RunRow[]> {
  const ids = runs.filter(({ usedFallback }) => usedFallback).map(({ id }) => id);
  if (ids.length === 0) return runs;
  const spends = Map.groupBy(await listSpendByModel(sql, ids), ({ runId }) => runId);
  return runs.flatMap(
    (run) =>
      spends.get(run.id)?.map((spend, index) => ({ ...run, ...spend, ...(index > 0 && { endedAt: null }) })) ?? run,
  );
}

/** Returns a CSV file with one row per model for each run in the period that the viewer can see, or with what came of their pull requests. */
export const costsCsv: Route = async (services, request) => {
  const actor = await requireActor(services, request);
  const input = parseInput(query, Object.fromEntries(new URL(request.url).searchParams));
  const days = lastDays(input.days);
  const { stringify } = await import("csv-stringify/sync");
  const options = { escape_formulas: true, quoted_string: true, record_delimiter: "windows" } as const;

  async function* parts(): AsyncGenerator<string> {
    // Excel reads a file as UTF-8 only if it starts with a byte order mark.
    yield stringify([Object.keys(COLUMNS)], { ...options, bom: true });
    for (let after: string | undefined = ""; after !== undefined; ) {
      const where = { id: { gt: after }, ...runsSince(actor, days) };
      const runs: RunRow[] = await services.db.run.findMany({
        where,
        orderBy: { id: "asc" },
        take: BATCH,
        include: withRequesterAndChannel,
      });
      yield stringify(
        (await splitByModel(services, runs)).map((run) => Object.values(COLUMNS).map((cell) => cell(run))),
        options,
      );
      after = runs[BATCH - 1]?.id;
    }
  }
  async function* outcomes(): AsyncGenerator<string> {
    yield stringify(await outcomeRows(services.db, actor, new Date(days[0] ?? 0)), { ...options, bom: true });
  }
  const [name, content] = input.of === "pulls" ? ["pulls", outcomes()] : ["costs", parts()];
  return download(`switchboard-${name}-${days[0]}-to-${days.at(-1)}.csv`, "text/csv", content);
};
