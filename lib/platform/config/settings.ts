import { z } from "zod";
import { type Context, requireGrant } from "#core/command.ts";
import { HARNESSES } from "#core/constants.ts";
import { AppError } from "#core/errors.ts";
import { describeProblem, invalidInput, type Problem } from "#core/input.ts";
import { audit } from "#platform/access/audit.ts";
import { announceAccessChange } from "#platform/access/changes.ts";
import { ensureChannel } from "#platform/access/channels.ts";
import { maySeeRepo } from "#platform/access/repo-rights.ts";
import { opencodeCompaction, piCompaction } from "./blocks/harnesses.ts";
import { memorySettings } from "./blocks/memory.ts";
import { scopeFields } from "./blocks/scopes.ts";
import { fileValues, flatten, type Owner, type Values, visibleValues, withUsableModes } from "./layers.ts";
import { findUnknownNames, type KnownNames } from "./references.ts";
import { lockSettings } from "./sql.ts";

/** Every setting that a command or a form can change. */
export const settingsSchema = z.strictObject({
  harness: z.record(z.string(), z.enum(HARNESSES)).optional().describe("The harness for one agent"),
  ...scopeFields,
  opencode: z.strictObject({ compaction: opencodeCompaction }).optional(),
  pi: z.strictObject({ compaction: piCompaction }).optional(),
  memory: memorySettings.optional(),
});

export type Settings = z.output<typeof settingsSchema>;

export async function knownNames({ config, db, actor }: Context): Promise<KnownNames> {
  const { agents, providers, repos } = config.current;
  const added = await db.repo.findMany({ select: { name: true }, orderBy: { name: "asc" } });
  return {
    agents: [...agents.keys()],
    providers: Object.keys(providers),
    repos: [...new Set([...Object.keys(repos), ...added.map(({ name }) => name)])].filter((name) =>
      maySeeRepo(actor, name),
    ),
  };
}

async function check(context: Context, { scope }: Owner, settings: Settings): Promise<void> {
  const problems = findUnknownNames(settings, await knownNames(context));
  for (const key of HARNESSES)
    if (settings[key] && scope !== "defaults")
      problems.push({ path: [key], message: "compaction is set for the deployment only" });
  if (settings.memory && scope === "channel")
    problems.push({ path: ["memory"], message: "memory is set for a person or the deployment, not for a channel" });
  if (problems.length > 0) throw invalidInput(problems);
  if (settings.mode === "bypass") requireGrant(context.actor, "gate:bypass");
}

/** Formats a value as it appears in a form. An unset value becomes the empty string. */
export const toFormText = (value: unknown): string => String(value ?? "");

export interface Change {
  /** The action's name in the audit log. */
  action: string;
  set?: Settings;
  /** Picks the stored keys to drop. */
  unset?(key: string): boolean;
  /** The stored values that the caller last saw, as form text. If any has changed since, the change is rejected. */
  seen?: Record<string, string>;
}

export interface Changed {
  owner: Owner;
  values: Values;
  dropped: string[];
  /** Every setting stored in this scope after the change. */
  settings: Values;
}

function refuseIfStale(seen: Record<string, string>, stored: Values): void {
  const problems: Problem[] = Object.keys(seen)
    .filter((key) => seen[key] !== toFormText(stored[key]))
    .map((key) => ({
      path: [key],
      message:
        key in stored
          ? `changed to "${toFormText(stored[key])}" since you opened this page`
          : "unset since you opened this page",
    }));
  if (problems.length > 0)
    throw new AppError("conflict", problems.map(describeProblem).join("\n"), invalidInput(problems).fields);
}

/** Validates, stores and audits a change of settings. Every change that a user requests goes through here. */
export async function changeSettings(context: Context, owner: Owner, change: Change): Promise<Changed> {
  const { action, set = {}, unset = () => false, seen = {} } = change;
  await check(context, owner, set);
  const values = flatten(set);
  const file = fileValues(context.config.current, owner);
  const where = { scope: owner.scope, owner: owner.id };

  const result = await context.db.$transaction(async (tx) => {
    await lockSettings(tx);
    const rows = await tx.setting.findMany({ where, orderBy: { key: "asc" } });
    const before = Object.fromEntries(rows.map(({ key, value }) => [key, value]));
    const layer = { owner, file, stored: visibleValues(context.actor, before) };
    const [shown = layer] = owner.scope === "user" ? withUsableModes(context.actor, [layer]) : [];
    refuseIfStale(seen, shown.stored);

    const dropped = Object.keys(before).filter(unset);
    const touched = [...dropped, ...Object.keys(values)];
    const kept = Object.entries(before).filter(([key]) => !touched.includes(key));
    const changed = {
      owner,
      values,
      dropped,
      settings: { ...values, ...visibleValues(context.actor, Object.fromEntries(kept)) },
    };
    if (touched.length === 0) return changed;
    if (owner.scope === "defaults")
      for (const feature of context.features)
        feature.checkSettings?.(context, { owner, file, stored: changed.settings }, Object.keys(values));

    if (owner.scope === "channel") await ensureChannel(tx, { id: owner.id, name: owner.name, private: false });
    await tx.setting.deleteMany({ where: { ...where, key: { in: touched } } });
    await tx.setting.createMany({
      data: Object.entries(values).map(([key, value]) => ({
        ...where,
        key,
        value: value as string,
        fileValue: JSON.stringify(file[key]) ?? null,
      })),
    });
    const was = Object.fromEntries(Object.entries(before).filter(([key]) => touched.includes(key)));
    await audit(tx, context.actor, action, { scope: owner.scope, owner: owner.name, values, was });
    return changed;
  });
  // Users who are not admitted get their repo access from channels' `repo` settings.
  if (owner.scope === "channel") announceAccessChange(context);
  return result;
}
