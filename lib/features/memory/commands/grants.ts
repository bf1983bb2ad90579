import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code, lines } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { CATEGORIES, type Category } from "#platform/config/blocks/memory.ts";
import { RUNS } from "../caller.ts";
import { addGrant, getClient } from "../clients.ts";
import { category, idField } from "../fields.ts";
import { identityOfNamedRepo, repoField } from "../repos.ts";
import { loadSettings } from "../settings.ts";

export function describeGrant({ categories, repo }: { categories: readonly Category[]; repo: string | null }): string {
  const what = new Set(categories).size === CATEGORIES.length ? "coding" : categories.join(", ") || "nothing";
  return `${what} in ${repo ?? "every project"}`;
}

function refuseRuns(idOrName: string): void {
  if (idOrName === RUNS)
    throw new AppError(
      "invalid",
      "Your runs hold the coding profile. Narrow it with `config set me --memory.categories`.",
    );
}

export const grantToClient = command({
  name: "grants.add",
  summary: "Let a client read and propose memories",
  input: z.strictObject({
    client: idField.describe("Its id or name"),
    profile: z.enum(["coding"]).optional().describe("All four categories"),
    categories: z.array(category).min(1, "name at least one").optional(),
    repo: repoField.optional().describe("Only in this repo"),
  }),
  positional: ["client"],
  async run(context, { profile, categories, ...input }) {
    const { db, actor } = context;
    refuseRuns(input.client);
    if (!profile === !categories) throw new AppError("invalid", "Give either --profile coding or --categories.");
    const repo = await identityOfNamedRepo(context, input.repo);
    return db.$transaction(async (tx) => {
      const client = await getClient(tx, actor.id, input.client);
      const grant = await addGrant(tx, client, categories ?? CATEGORIES, repo);
      await audit(tx, actor, "grants.add", { id: grant.id, client: client.id, categories: grant.categories });
      return { ...grant, client: client.name };
    });
  },
  text: (grant) => [code(grant.id), `: ${grant.client} holds ${describeGrant(grant)}.`],
});

export const listGrants = command({
  name: "grants.list",
  summary: "List what your runs and clients may read",
  input: z.strictObject({}),
  secret: true,
  async run(context) {
    const { db, actor } = context;
    const [grants, { categories }] = await Promise.all([
      db.memoryGrant.findMany({
        where: { client: { userId: actor.id } },
        include: { client: true },
        orderBy: { id: "asc" },
      }),
      loadSettings(context, { user: actor }),
    ]);
    return { runs: { categories }, grants: grants.map((grant) => ({ ...grant, client: grant.client.name })) };
  },
  text: ({ runs, grants }) =>
    lines([
      `Your runs: ${describeGrant({ ...runs, repo: null })}`,
      ...grants.map((grant) => [code(grant.id), ` ${grant.client}: ${describeGrant(grant)}`]),
    ]),
});

export const revokeGrant = command({
  name: "grants.revoke",
  summary: "Take a grant back, at once",
  input: z.strictObject({ id: idField }),
  positional: ["id"],
  run: ({ db, actor }, { id }) =>
    db.$transaction(async (tx) => {
      refuseRuns(id);
      const { count } = await tx.memoryGrant.deleteMany({ where: { id, client: { userId: actor.id } } });
      if (count === 0) throw new AppError("not_found", `You have no grant ${id}.`);
      await audit(tx, actor, "grants.revoke", { id });
      return { id };
    }),
  text: ({ id }) => ["Revoked ", code(id), "."],
});
