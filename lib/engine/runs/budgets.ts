import { formatDollars } from "#core/dollars.ts";
import type { Services } from "#core/services.ts";
import { groupsOf } from "#platform/access/groups.ts";
import { type BudgetAmounts, budgetsInForce, channelBudgetKey } from "#platform/config/budgets.ts";
import type { Audience } from "#platform/db/generated/client.ts";
import { readMonthlySpend } from "./monthly-spend.ts";

const WARN_AT = 0.8;

type Named = { id: string; name: string };

/** Whose budgets a run spends. */
export interface Payer {
  requester: Named;
  groups: readonly string[];
  channel: Named | null;
}

/** Something whose spend is added up: the deployment, a person, a group or a channel. */
export interface Account {
  id: string;
  /** Its name at the start of a sentence. */
  label: string;
  /** The keys of the budgets that could apply. The first that is set does. */
  keys: string[];
}

/** How an account stands against its budget this month. */
export interface Standing {
  label: string;
  /** The key of the budget that applies. */
  budget: string;
  monthUsd: number;
  spentUsd: number;
  leftUsd: number;
  /** How much of what is left is held for parallel model calls that have not ended. */
  reservedUsd: number;
  state: "ok" | "low" | "spent";
}

export const DEPLOYMENT_ACCOUNT: Account = { id: "deployment", label: "The deployment", keys: ["deployment"] };

export function personAccount({ id, name }: Named): Account {
  return { id: `person:${id}`, label: name, keys: [`person:${name}`, "eachPerson"] };
}

export function groupAccount(name: string): Account {
  return { id: `group:${name}`, label: `The group ${name}`, keys: [`group:${name}`] };
}

export function channelAccount({ id, name }: Named): Account {
  return { id: `channel:${id}`, label: `#${name}`, keys: [id, name].map(channelBudgetKey) };
}

export function accountsOf({ requester, groups, channel }: Payer): Account[] {
  return [
    DEPLOYMENT_ACCOUNT,
    personAccount(requester),
    ...groups.map(groupAccount),
    ...(channel ? [channelAccount(channel)] : []),
  ];
}

function standingOf({ label, keys }: Account, amounts: BudgetAmounts, spentUsd = 0, reservedUsd = 0): Standing[] {
  const budget = keys.find((key) => key in amounts);
  const monthUsd = budget && amounts[budget];
  if (!budget || !monthUsd) return [];
  const state = spentUsd >= monthUsd ? "spent" : spentUsd >= monthUsd * WARN_AT ? "low" : "ok";
  return [{ label, budget, monthUsd, spentUsd, leftUsd: Math.max(0, monthUsd - spentUsd), reservedUsd, state }];
}

/** Returns the standing of each of these accounts that has a budget. It takes one query. */
export async function loadStandings(
  { sql, config }: Pick<Services, "sql" | "config">,
  accounts: Account[],
): Promise<Standing[]> {
  const { spent, reserved, stored } = await readMonthlySpend(
    sql,
    accounts.map(({ id }) => id),
    accounts.flatMap(({ keys }) => keys),
  );
  const amounts = budgetsInForce(config.current, stored);
  return accounts.flatMap((account) => standingOf(account, amounts, spent[account.id], reserved[account.id]));
}

/** Returns the day on which the budgets next start again, such as `2027-02-01`. */
export function nextMonthStart(): string {
  const now = new Date();
  return new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1)).toISOString().slice(0, 10);
}

/**
 * Returns the refusal for the first budget that is used up, if any is. One that is posted on a forge may be public, so
 * it names no amount, person, group or channel.
 */
export function describeSpentBudget(standings: Standing[], audience: Audience = "thread"): string | undefined {
  const found = standings.find(({ state }) => state === "spent");
  if (!found) return undefined;
  if (audience === "forge")
    return `A monthly budget is used up, so $0 is left. It starts again on ${nextMonthStart()} (UTC). \`budgets list\` shows which one.`;
  const { label, monthUsd, spentUsd, budget } = found;
  return `${label} has spent ${formatDollars(spentUsd)} of a monthly budget of ${formatDollars(monthUsd)}, so $0 is left. It starts again on ${nextMonthStart()} (UTC). An admin can raise it with \`budgets set ${budget} <dollars>\`.`;
}

/** Returns a warning for each budget that is running out. The text holds no running total, so a run gets each once. */
export function describeLowBudgets(standings: Standing[]): string[] {
  return standings
    .filter(({ state }) => state === "low")
    .map(
      ({ label, monthUsd }) =>
        `${label} has spent at least ${WARN_AT * 100}% of a monthly budget of ${formatDollars(monthUsd)}. \`budgets list\` shows what is left.`,
    );
}

/** Returns the names of the groups whose budgets a person's runs spend. */
export async function groupNamesOf(...person: Parameters<typeof groupsOf>): Promise<string[]> {
  return (await groupsOf(...person)).map(({ name }) => name);
}
