import { z } from "zod";
import { type Context, command, hasGrant } from "#core/command.ts";
import { formatDollars } from "#core/dollars.ts";
import { code, lines } from "#core/text.ts";
import {
  type Account,
  channelAccount,
  DEPLOYMENT_ACCOUNT,
  groupAccount,
  groupNamesOf,
  loadStandings,
  nextMonthStart,
  personAccount,
} from "#engine/runs/budgets.ts";
import { visibleChannels } from "#platform/access/channels.ts";
import { budgetsInFile, budgetsInForce, loadStoredBudgets } from "#platform/config/budgets.ts";
import { channelKeys } from "./channel-keys.ts";

/** A member sees the accounts that their own runs can spend from. With config:write, they see everyone's. */
async function visibleAccounts({ db, config, actor }: Context, keys: string[]): Promise<Account[]> {
  const seesAll = hasGrant(actor, "config:write");
  const [people, channels] = await Promise.all([
    db.user.findMany({ where: seesAll ? { disabledAt: null } : { id: actor.id }, orderBy: { name: "asc" } }),
    db.channel.findMany({ where: visibleChannels(actor), orderBy: { name: "asc" } }),
  ]);
  const groups = seesAll
    ? keys.flatMap((key) => /^group:(.+)/.exec(key)?.[1] ?? [])
    : await groupNamesOf({ db, config }, { ...actor, admitted: actor.repos.admitted });
  return [
    DEPLOYMENT_ACCOUNT,
    ...groups.map(groupAccount),
    ...channels.map(channelAccount),
    ...people.map(personAccount),
  ];
}

export const listBudgets = command({
  name: "budgets.list",
  summary: "Show what is left of this month's budgets",
  input: z.strictObject({}),
  async run(context) {
    const { db, config, actor } = context;
    const [stored, inFile] = [await loadStoredBudgets(db), budgetsInFile(config.current)];
    const amounts = budgetsInForce(config.current, stored);
    const channels = await channelKeys(context);
    const hidden = channels.hidden.filter((key) => !channels.visible.includes(key));
    const settings = Object.entries(amounts).map(([budget, monthUsd]) => ({
      budget,
      monthUsd,
      source: budget in stored ? "command" : budget in inFile ? "config.yaml" : "default",
    }));
    return {
      resetsOn: nextMonthStart(),
      standings: await loadStandings(context, await visibleAccounts(context, Object.keys(amounts))),
      settings: hasGrant(actor, "config:write") ? settings.filter(({ budget }) => !hidden.includes(budget)) : [],
    };
  },
  text: ({ resetsOn, standings, settings }) =>
    lines([
      ...standings.map(
        ({ label, leftUsd, monthUsd, state }) =>
          `${label}: ${formatDollars(leftUsd)} left of ${formatDollars(monthUsd)}${{ ok: "", low: ", running low", spent: ", used up" }[state]}`,
      ),
      standings.length > 0 ? `Budgets start again on ${resetsOn} (UTC).` : "No budget applies.",
      ...settings.map(({ budget, monthUsd, source }) => [
        code(budget),
        monthUsd === null ? " has no limit" : ` may spend ${formatDollars(monthUsd)} a month`,
        source === "command" ? "." : source === "default" ? ", by default." : ", as config.yaml says.",
      ]),
    ]),
});
