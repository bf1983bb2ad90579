import { command } from "#core/command.ts";
import { HARNESSES } from "#core/constants.ts";
import { loadOutcomes } from "#features/pulls/outcomes.ts";
import { lastDays, period, runsSince } from "./period.ts";
import { sumSpend } from "./sql.ts";

/** The totals for a group of runs. */
export interface Spend {
  name: string | null;
  runs: number;
  /** The number of runs whose cost is only a lower bound. */
  floors: number;
  usd: number;
  tokens: number;
  succeeded: number;
  ended: number;
  medianMs: number | null;
}

export type Dimension = "total" | "day" | "person" | "channel" | "agent" | "model" | "harness";

const NO_SPEND: Spend = { name: null, runs: 0, floors: 0, usd: 0, tokens: 0, succeeded: 0, ended: 0, medianMs: null };

export const costs = command({
  name: "dashboard.costs",
  summary: "Sum up what the runs that you can see have cost",
  internal: true,
  input: period,
  async run({ db, sql, actor }, input) {
    const days = lastDays(input.days);
    // A run's visibility depends on these columns and, for a run with no repo, on its thread's repo.
    const visible = await db.run.groupBy({ by: ["requesterId", "channelId", "repo"], where: runsSince(actor, days) });
    const rows = await sumSpend(sql, {
      since: `${days[0]}T00:00:00Z`,
      visible,
      hiddenRepos: actor.repos.hidden.map(({ name }) => name),
    });
    const by = (dimension: Dimension): Spend[] => rows.filter((row) => row.dimension === dimension);
    const each = (dimension: Dimension, names: readonly string[]): Spend[] =>
      names.map((name) => by(dimension).find((row) => row.name === name) ?? { ...NO_SPEND, name });
    return {
      total: by("total").find(({ runs }) => runs > 0) ?? NO_SPEND,
      days: each("day", days),
      harnesses: each("harness", HARNESSES),
      people: by("person"),
      channels: by("channel"),
      agents: by("agent"),
      models: by("model"),
      outcomes: await loadOutcomes(db, actor, new Date(days[0] ?? 0)),
    };
  },
});
