import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { formatDollars } from "#core/dollars.ts";
import { invalidInput } from "#core/input.ts";
import { notOneOf } from "#core/suggest.ts";
import { code, type Text } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { listGroups } from "#platform/access/groups.ts";
import { monthUsd } from "#platform/config/blocks/budgets.ts";
import { budgetsInForce, channelBudgetKey, fileValueOfBudget, loadStoredBudgets } from "#platform/config/budgets.ts";
import { lockSettings } from "#platform/config/sql.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { channelKeys } from "./channel-keys.ts";

const KEYS = "deployment, eachPerson, person:<name>, group:<name> or channel:<name>";

/** Only a group's name keeps its case. */
function normalizeKey(typed: string): string {
  const key = typed.replace(/:\s*#?/, ":");
  if (/^each[- ]?person$/i.test(key)) return "eachPerson";
  return /^group:/i.test(key) ? `group${key.slice("group".length)}` : key.toLowerCase();
}

const budget = z
  .string()
  .trim()
  .overwrite(normalizeKey)
  .regex(/^(deployment|eachPerson|(person|group|channel):\S{1,100})$/, `expected ${KEYS}`)
  .describe(KEYS);

const refuse = (message: string): Error => invalidInput([{ path: ["budget"], message }]);

/** A private channel that the actor cannot see is refused in the same words as one that does not exist. */
async function requireChannel(context: Context, key: string, { mustExist }: { mustExist: boolean }): Promise<void> {
  const { visible, hidden } = await channelKeys(context);
  const name = key.slice("channel:".length);
  if (hidden.includes(key) && visible.includes(key))
    throw refuse(`${name} also names a channel that you cannot see. Ask an admin`);
  const inFile = Object.keys(context.config.current.channels).map((other) => channelBudgetKey(other.replace(/^#/, "")));
  if (hidden.includes(key) || (mustExist && ![...visible, ...inFile].includes(key)))
    throw refuse(`there is no channel ${name}. Add it first with \`channels add\``);
}

/** A budget for a mistyped name would limit nothing, so the name must exist. */
async function requireKnownName(context: Context, key: string): Promise<void> {
  const { db, config } = context;
  const [kind, name = ""] = key.split(/:(.*)/);
  if (kind === "channel") return requireChannel(context, key, { mustExist: true });
  if (kind === "person" && !(await db.user.findUnique({ where: { name } })))
    throw refuse(`there is no user named ${name}`);
  const groups = (await listGroups({ db, config })).map((group) => group.name);
  if (kind === "group" && !groups.includes(name)) throw refuse(notOneOf(name, "a group", "groups", groups));
}

interface BudgetChange {
  budget: string;
  /** The amount that now applies. Null if there is none. */
  monthUsd: number | null;
}

/** Makes a change to a stored budget, and audits it. `change` returns false if there was nothing to do. */
function changeBudget(
  { db, config, actor }: Context,
  action: string,
  key: string,
  change: (tx: DbClient) => Promise<boolean>,
): Promise<BudgetChange> {
  return db.$transaction(async (tx) => {
    await lockSettings(tx);
    const readAmount = async (): Promise<number | null> =>
      budgetsInForce(config.current, await loadStoredBudgets(tx))[key] ?? null;
    const was = await readAmount();
    const hasChanged = await change(tx);
    const now = await readAmount();
    if (hasChanged) await audit(tx, actor, action, { budget: key, monthUsd: now ?? "none", was: was ?? "none" });
    return { budget: key, monthUsd: now };
  });
}

const describeChange = ({ budget, monthUsd }: BudgetChange): Text => [
  code(budget),
  monthUsd === null ? " has no budget of its own." : ` may spend ${formatDollars(monthUsd)} a month.`,
];

export const setBudget = command({
  name: "budgets.set",
  summary: "Set a monthly budget for the deployment, each person, one person, a group or a channel",
  input: z.strictObject({ budget, monthUsd }),
  positional: ["budget", "monthUsd"],
  grant: "config:write",
  async run(context, { budget: key, monthUsd }) {
    await requireKnownName(context, key);
    const data = {
      monthUsd: monthUsd === "none" ? null : monthUsd,
      fileValue: fileValueOfBudget(context.config.current, key),
    };
    return changeBudget(context, "budgets.set", key, async (tx) => {
      if (await tx.budget.count({ where: { key, ...data } })) return false;
      await tx.budget.upsert({ where: { key }, create: { key, ...data }, update: data });
      return true;
    });
  },
  text: (change) => (change.monthUsd === null ? [code(change.budget), " has no limit."] : describeChange(change)),
});

export const unsetBudget = command({
  name: "budgets.unset",
  summary: "Drop a budget that a command set, so that config.yaml or the default applies",
  input: z.strictObject({ budget }),
  positional: ["budget"],
  grant: "config:write",
  async run(context, { budget: key }) {
    const where = { key };
    // A stored budget may outlive its channel's name, and must still be removable.
    if (key.startsWith("channel:"))
      await requireChannel(context, key, { mustExist: (await context.db.budget.count({ where })) === 0 });
    return changeBudget(context, "budgets.unset", key, async (tx) => (await tx.budget.deleteMany({ where })).count > 0);
  },
  text: describeChange,
});
