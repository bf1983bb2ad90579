import { z } from "zod";
import { requireSimpleJson } from "#core/command-body.ts";
import { AppError } from "#core/errors.ts";
import type { Route } from "#core/feature.ts";
import { bearerToken, MIB, parseJson, readBody } from "#core/http.ts";
import { parseInput, toStorableJson } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import { notOneOf } from "#core/suggest.ts";
import { repoIdentity } from "#machine/git/repo-identity.ts";
import { audit } from "#platform/access/audit.ts";
import { hiddenIdentities } from "#platform/access/repo-rights.ts";
import { enforceRateLimit } from "#platform/access/request-actor.ts";
import { removeClients } from "#platform/access/sign-out.ts";
import { loadActor } from "#platform/access/users.ts";
import type { Caller } from "./caller.ts";
import { type Client, grantedCategories, hashClientToken, withGrants } from "./clients.ts";
import { takeMessages } from "./messages/receive.ts";
import { buildPreface } from "./preface.ts";
import { repoField } from "./repos.ts";
import { loadSettings } from "./settings.ts";
import { addToCounters } from "./sql.ts";
import { MEMORY_TOOLS } from "./tools.ts";

const envelope = z.strictObject({ repo: repoField.optional(), input: z.unknown().optional() });
const turn = z.strictObject({
  request: z.string(),
  isNew: z.boolean(),
  known: z.array(z.string()).max(1000).optional(),
});

export type Turn = z.input<typeof turn>;
export type Counters = Record<string, number>;

const COUNTED = [...MEMORY_TOOLS.map(({ name }) => name), "ambient_memories", "handoffs", "messages_received"];

/** The response of each operation. A tool call responds with a `TextOutput`. */
export interface ClientResponses {
  turn: TextOutput & { memories: string[] };
  messages: TextOutput;
  status: { categories: number; messaging: boolean; counters: Counters };
  unpair: object;
}
export interface TextOutput {
  output: string;
}

async function handleOperation(
  services: Services,
  client: Client,
  caller: Caller,
  operation: string,
  input: unknown,
  signal: AbortSignal,
): Promise<ClientResponses[keyof ClientResponses]> {
  const count = (added: Counters): Promise<unknown> => addToCounters(services.sql, client.id, added);
  const mailboxes = [client.id];
  switch (operation) {
    case "turn": {
      const occasion = { ...parseInput(turn, input), mailboxes, signal };
      if (caller.categories.length === 0) return { output: "", memories: [] };
      const { text, memories, handoffs, messages } = await buildPreface(services, caller, occasion);
      await count({ ambient_memories: memories.length, handoffs, messages_received: messages });
      return { output: text, memories: memories.map(({ id }) => id) };
    }
    case "messages": {
      const messages = await takeMessages(services.db, caller, mailboxes);
      if (messages.length > 0) await count({ messages_received: messages.length });
      return { output: messages.join("\n\n") };
    }
    case "status": {
      const zeroes = Object.fromEntries(COUNTED.map((name) => [name, 0]));
      return {
        categories: caller.categories.length,
        messaging: caller.settings.messaging,
        counters: { ...zeroes, ...(client.counters as Counters) },
      };
    }
    case "unpair":
      await services.db.$transaction(async (tx) => {
        await removeClients(tx, client);
        await audit(tx, client, "clients.revoke", { id: client.id });
      });
      return {};
  }
  const ability = MEMORY_TOOLS.find(({ name }) => name === operation);
  if (!ability) {
    const known = ["turn", "messages", "status", "unpair", ...MEMORY_TOOLS.map(({ name }) => name)];
    throw new AppError("not_found", notOneOf(operation, "an operation", "operations", known));
  }
  const { output } = await ability.run(services, caller, input);
  await count({ [operation]: 1 });
  return { output };
}

/** Handles `POST /api/memory/<operation>`, the only route that accepts a client's token. */
export const clientRoute: Route = async (services, request, { operation = "" }) => {
  const { db } = services;
  const client = await db.memoryClient.findUnique({
    where: { hash: hashClientToken(bearerToken(request.headers) ?? "") },
    include: withGrants,
  });
  const user = client && (await db.user.findFirst({ where: { id: client.userId, disabledAt: null } }));
  if (!client || !user)
    throw new AppError("unauthenticated", "This client is not paired, or its owner has revoked it.");
  // The rate limit is per client, so that an agent stuck in a loop does not lock its owner out.
  enforceRateLimit(services, client.id);

  const rawBody = await readBody(request, MIB);
  requireSimpleJson(rawBody);
  const body = parseInput(envelope, JSON.parse(toStorableJson(parseJson(rawBody))));
  const named = body.repo ? repoIdentity(body.repo) : null;
  // If the owner may not read the repo, treat the client as working outside any repo.
  const repo = named && hiddenIdentities(await loadActor(services, user)).includes(named) ? null : named;
  const settings = { ...(await loadSettings(services, { user })), ...(client.settings as object) };
  const categories = grantedCategories(client, repo).filter((category) => settings.categories.includes(category));
  const caller = { userId: user.id, agent: client.id, name: client.name, repo, categories, settings };
  return Response.json(await handleOperation(services, client, caller, operation, body.input, request.signal));
};
