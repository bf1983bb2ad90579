import type { Context } from "#core/command.ts";
import { type Cost, costText, toCost } from "#core/cost.ts";
import { deliveryCounts } from "#core/delivery.ts";
import { AppError } from "#core/errors.ts";
import { code, lines, link, type Text } from "#core/text.ts";
import { type RunView, toView, withRequesterAndChannel } from "#engine/runs/view.ts";
import { isHiddenRepo } from "#platform/access/repo-rights.ts";

export interface TrialResult extends Cost {
  run: RunView;
  /** Null if there is no check or the run is still live. False if the run ended before it reached the check. */
  passed: boolean | null;
  /** Measured from the run's start, so time in the queue does not count. */
  seconds: number | null;
  steps: number;
  refusals: number;
}

export interface Comparison {
  id: string;
  url: string;
  request: string;
  repo: string | null;
  check: string | null;
  done: boolean;
  cells: { id: string; trials: TrialResult[] }[];
}

export async function loadComparison(context: Context, id: string): Promise<Comparison> {
  const { db, actor, urls } = context;
  const found = await db.comparison.findFirst({
    where: { id, userId: actor.admin ? undefined : actor.id },
    include: { trials: true },
  });
  if (!found || isHiddenRepo(actor, found.repo)) throw new AppError("not_found", `There is no comparison ${id}.`);
  const { request, repo, check } = found;
  const trials = new Map(found.trials.map((trial) => [trial.runId, trial]));
  const rows = await db.run.findMany({
    where: { id: { in: [...trials.keys()] } },
    orderBy: { id: "asc" },
    include: { ...withRequesterAndChannel, _count: { select: { events: { where: { type: "tool_refused" } } } } },
  });

  const resultOf = (row: (typeof rows)[number]): TrialResult => ({
    run: toView(context, row),
    passed: check && row.endedAt ? (trials.get(row.id)?.passed ?? false) : null,
    seconds: row.endedAt && row.startedAt ? (row.endedAt.getTime() - row.startedAt.getTime()) / 1000 : null,
    steps: row.modelCalls,
    refusals: row._count.events,
    ...toCost(row),
  });
  const cells = [...Map.groupBy(rows, (row) => trials.get(row.id)?.cell ?? "")].map(([cell, cellRows]) => ({
    id: cell,
    trials: cellRows.map(resultOf),
  }));
  return {
    id,
    url: `${urls.public}/compare/${id}`,
    request,
    repo,
    check,
    done: rows.every((row) => row.endedAt),
    cells,
  };
}

export function trialLine(cell: string, trial: TrialResult): Text {
  const { run, passed, seconds, steps, refusals } = trial;
  const verdict = passed === null ? [] : [passed ? "check passed" : "check failed"];
  const cost = `cost ${costText(trial, (usd) => `$${usd.toFixed(4)}`)}`;
  const figures = seconds === null ? [] : [`${seconds.toFixed(1)} s`, `${steps} steps`, `${refusals} refused`, cost];
  const line = [run.status, ...verdict, ...figures, ...run.deliveries.map(deliveryCounts)].join(", ");
  return lines([[code(cell), " ", line], ...run.warnings.map((text) => `  Warning: ${text}`)]);
}

export function comparisonText({ cells, url }: Comparison): Text {
  return lines([...cells.flatMap(({ id, trials }) => trials.map((trial) => trialLine(id, trial))), link(url)]);
}
