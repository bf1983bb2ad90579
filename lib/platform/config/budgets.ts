// Which budgets are set. A budget's key is `deployment`, `eachPerson`, `person:<name>`, `group:<name>` or
// `channel:<name or id>`.
import { audit } from "#platform/access/audit.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { DEFAULT_DEPLOYMENT_USD } from "./blocks/budgets.ts";
import type { Config } from "./load.ts";

/** Dollars a month, by key. Null means that there is no limit. */
export type BudgetAmounts = Record<string, number | null>;

export const channelBudgetKey = (nameOrId: string): string => `channel:${nameOrId.toLowerCase()}`;

export function budgetsInFile({ budgets }: Config): BudgetAmounts {
  const { deployment, eachPerson, people, groups, channels } = budgets;
  const entries = [
    ...Object.entries({ deployment, eachPerson }),
    ...Object.entries(people).map(([name, budget]) => [`person:${name}`, budget] as const),
    ...Object.entries(groups).map(([name, budget]) => [`group:${name}`, budget] as const),
    ...Object.entries(channels).map(([name, budget]) => [channelBudgetKey(name), budget] as const),
  ];
  return Object.fromEntries(
    entries.flatMap(([key, budget]) => (budget ? [[key, budget.monthUsd === "none" ? null : budget.monthUsd]] : [])),
  );
}

/** Returns the budgets that apply: those set by command, over those in the file, over the default. */
export function budgetsInForce(config: Config, stored: BudgetAmounts): BudgetAmounts {
  return { deployment: DEFAULT_DEPLOYMENT_USD, ...budgetsInFile(config), ...stored };
}

export async function loadStoredBudgets(db: DbClient): Promise<BudgetAmounts> {
  return Object.fromEntries((await db.budget.findMany()).map(({ key, monthUsd }) => [key, monthUsd]));
}

/** Returns what a stored budget keeps of the file's, to notice a later edit. */
export function fileValueOfBudget(config: Config, key: string): string | null {
  return JSON.stringify(budgetsInFile(config)[key]) ?? null;
}

/** Deletes each stored budget whose amount in the file has changed since, and returns their keys. */
export async function dropSupersededBudgets(tx: DbClient, config: Config): Promise<string[]> {
  const stale = (await tx.budget.findMany()).filter(
    ({ key, fileValue }) => fileValue !== fileValueOfBudget(config, key),
  );
  for (const { key, monthUsd } of stale) {
    await tx.budget.delete({ where: { key } });
    await audit(tx, { name: "config.yaml" }, "budgets.unset", { budget: key, was: monthUsd ?? "none" });
  }
  return stale.map(({ key }) => key);
}
