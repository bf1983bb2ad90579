import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { code, listText } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { removeClients } from "#platform/access/sign-out.ts";
import { name } from "#platform/config/blocks/fields.ts";
import { CATEGORIES, memorySettings } from "#platform/config/blocks/memory.ts";
import { flatten } from "#platform/config/layers.ts";
import { PERSON, RUNS } from "../caller.ts";
import { addGrant, getClient, grantedCategories, hashClientToken, newClientToken, withGrants } from "../clients.ts";
import { idField } from "../fields.ts";
import { identityOfNamedRepo, repoField } from "../repos.ts";
import { loadSettings } from "../settings.ts";
import { lockOwner } from "../sql.ts";
import { describeGrant } from "./grants.ts";

const clientName = name
  .toLowerCase()
  .refine((value) => value !== RUNS && value !== PERSON, `${RUNS} and ${PERSON} are taken`)
  .refine((value) => !value.startsWith("run_"), "a name that starts with run_ would read as a run's id");

export const addClient = command({
  name: "clients.add",
  summary: "Pair a client. It reads nothing until you grant it something",
  input: z.strictObject({ name: clientName }),
  positional: ["name"],
  secret: true,
  run: ({ db, actor }, input) =>
    db.$transaction(async (tx) => {
      const ownedByActor = { ...input, userId: actor.id };
      await lockOwner(tx, actor.id);
      if (await tx.memoryClient.findFirst({ where: ownedByActor }))
        throw new AppError("conflict", `You already have a client named ${input.name}.`);
      const token = newClientToken();
      const { id } = await tx.memoryClient.create({
        data: { ...ownedByActor, id: newId("cli"), hash: hashClientToken(token) },
      });
      await audit(tx, actor, "clients.add", { id });
      return { id, name: input.name, token };
    }),
  text: ({ id, token }) => ["Paired ", code(id), ". Its token is shown once: ", code(token)],
});

export const pairClient = command({
  name: "clients.pair",
  summary: "Pair a client and grant it coding in one repo, as coding install does",
  input: z.strictObject({
    name: clientName,
    repo: repoField,
    keep: z.string().max(100).optional().describe("The SHA-256 of a token to keep, if it is still this client's"),
    memory: memorySettings.optional().describe("Settings for this client alone"),
  }),
  positional: ["name"],
  secret: true,
  async run(context, { name: wanted, keep, memory = {}, ...input }) {
    const { db, actor } = context;
    const repo = await identityOfNamedRepo(context, input.repo);
    const inherited = await loadSettings(context, { user: actor });
    return db.$transaction(async (tx) => {
      const ownedByActor = { name: wanted, userId: actor.id };
      await lockOwner(tx, actor.id);
      const found = await tx.memoryClient.findFirst({ where: ownedByActor });
      const token = found && found.hash === keep ? null : newClientToken();
      const settings = { ...(found?.settings as object), ...(flatten(memory) as object) };
      const data = { settings, hash: token ? hashClientToken(token) : (keep ?? "") };
      const id = found?.id ?? newId("cli");
      const client = await tx.memoryClient.upsert({
        where: { id },
        create: { ...ownedByActor, ...data, id },
        update: data,
        include: withGrants,
      });
      // Add the default grant only if the client has none here, so that a grant that the owner narrowed stays narrow.
      const granted = grantedCategories(client, repo).length === 0;
      if (granted) await addGrant(tx, client, CATEGORIES, repo);
      const changed = granted || token !== null || !isDeepStrictEqual(settings, found?.settings);
      if (changed) await audit(tx, actor, "clients.pair", { id });
      const { messaging } = { ...inherited, ...settings };
      return { id, name: wanted, token, changed, messaging };
    });
  },
  text: ({ id, token }) => ["Paired ", code(id), ".", token ? [" Its token is shown once: ", code(token)] : ""],
});

export const listClients = command({
  name: "clients.list",
  summary: "List your paired clients",
  input: z.strictObject({}),
  secret: true,
  async run({ db, actor }) {
    const clients = await db.memoryClient.findMany({
      where: { userId: actor.id },
      include: withGrants,
      orderBy: { id: "asc" },
    });
    return {
      clients: clients.map((client) => ({
        id: client.id,
        name: client.name,
        settings: client.settings as Record<string, unknown>,
        grants: client.grants.map(({ id, categories, repo }) => ({ id, categories, repo })),
        createdAt: client.createdAt.toISOString(),
        lastUsedAt: client.lastUsedAt?.toISOString() ?? null,
      })),
    };
  },
  text: ({ clients }) =>
    listText(clients, "No clients.", (client) => [
      code(client.id),
      ` ${client.name}: ${client.grants.map(describeGrant).join("; ") || "no grant"}`,
    ]),
});

export const revokeClient = command({
  name: "clients.revoke",
  summary: "Unpair a client, at once",
  input: z.strictObject({ id: idField.describe("Its id or name") }),
  positional: ["id"],
  run: ({ db, actor }, input) =>
    db.$transaction(async (tx) => {
      const client = await getClient(tx, actor.id, input.id);
      await removeClients(tx, client);
      await audit(tx, actor, "clients.revoke", { id: client.id });
      return { id: client.id, name: client.name };
    }),
  text: (client) => ["Revoked ", code(client.name), "."],
});
