import { z } from "zod";
import { type Actor, type Context, command, requireGrant } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { invalidInput } from "#core/input.ts";
import { code, listText, type Text } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { getUser, userName } from "#platform/access/users.ts";
import type { Category } from "#platform/config/blocks/memory.ts";
import type { Memory } from "#platform/db/generated/client.ts";
import { category, idField, memoryText } from "../fields.ts";
import { identityOfNamedRepo, inReadableRepos, repoField } from "../repos.ts";
import { lockMemory, searchMemories } from "../sql.ts";
import { getMemory, type MemoryView, saveMemory, toMemoryView, updateMemory } from "../store.ts";

const otherUser = userName.optional().describe("Someone else, with the memory:write grant");

/**
 * Returns the user whose memory a command acts on. With `memory:write` you can propose and delete another user's
 * memories, but no grant lets you read them.
 */
async function resolveOwner({ db, actor }: Context, name: string | undefined): Promise<Actor> {
  if (name === undefined || name === actor.name) return actor;
  requireGrant(actor, "memory:write");
  return getUser(db, name);
}

function requireRepoMatchesCategory(kind: Category, repo: string | null): void {
  if ((kind === "project") === (repo !== null)) return;
  const message = repo
    ? `only a project memory belongs to a repo; a ${kind} shows in every one`
    : "required for a project memory";
  throw invalidInput([{ path: ["repo"], message }]);
}

const memoryLine = ({ id, category: kind, repo, text }: MemoryView): Text => [
  code(id),
  ` ${kind}${repo ? ` in ${repo}` : ""}: ${text}`,
];

export const addMemory = command({
  name: "memory.add",
  summary: "Save a memory",
  input: z.strictObject({ text: memoryText, category, repo: repoField.optional(), user: otherUser }),
  positional: ["text"],
  async run(context, { user, ...input }) {
    const { db, actor } = context;
    const [owner, repo] = await Promise.all([resolveOwner(context, user), identityOfNamedRepo(context, input.repo)]);
    requireRepoMatchesCategory(input.category, repo);
    const approved = owner.id === actor.id;
    const memory = await db.$transaction((tx) =>
      saveMemory(tx, { ...input, repo, userId: owner.id, approved, source: actor.name }),
    );
    // Return no id for another user's memory, because it would reveal whether they already had this text.
    return approved ? { ...toMemoryView(memory), proposedTo: null } : { id: null, proposedTo: owner.name };
  },
  text: ({ id, proposedTo }) => (id ? ["Saved as ", code(id), "."] : `Proposed. It waits in ${proposedTo}'s inbox.`),
});

function toPage(rows: Memory[], limit: number): { memories: MemoryView[]; more: boolean } {
  return { memories: rows.slice(0, limit).map(toMemoryView), more: rows.length > limit };
}

export const listMemories = command({
  name: "memory.list",
  summary: "List or search your memories",
  input: z.strictObject({
    query: z.string().trim().optional(),
    category: category.optional(),
    repo: repoField.optional().describe("Leave out other repos' project memories"),
    before: idField.optional().describe("Only memories older than this one"),
    limit: z.int().min(1).max(1000).default(100),
  }),
  positional: ["query"],
  secret: true,
  async run(context, { query, before, limit, ...filter }) {
    const { db, actor } = context;
    const repo = await identityOfNamedRepo(context, filter.repo);
    const where = {
      userId: actor.id,
      approved: true,
      category: filter.category,
      ...inReadableRepos(actor),
      OR: repo ? [{ repo }, { repo: null }] : undefined,
    };
    if (!query) {
      const newest = await db.memory.findMany({
        where: { ...where, id: { lt: before } },
        orderBy: { id: "desc" },
        take: limit + 1,
      });
      return toPage(newest, limit);
    }
    const shelves = (await db.memory.groupBy({ by: ["category", "repo"], where })).map(
      (shelf) => shelf.repo ?? shelf.category,
    );
    return toPage(await searchMemories(context, actor.id, shelves, query, limit + 1, { prefixes: true }), limit);
  },
  text: ({ memories, more }) => [
    listText(memories, "No memories.", memoryLine),
    more ? "\nThere are more. Raise --limit to see them." : "",
  ],
});

export const editMemory = command({
  name: "memory.edit",
  summary: "Change a memory, or a proposed one",
  input: z.strictObject({
    id: idField,
    text: memoryText.optional(),
    category: category.optional(),
    repo: repoField.optional(),
    ifText: z.string().optional().describe("Change nothing unless this is still its text"),
  }),
  positional: ["id", "text"],
  async run(context, { id, text, ifText, ...place }) {
    const named = await identityOfNamedRepo(context, place.repo);
    return context.db.$transaction(async (tx) => {
      await lockMemory(tx, id);
      const before = await getMemory(tx, context.actor, id);
      if (ifText !== undefined && before.text !== ifText && before.text !== text)
        throw new AppError("conflict", `This memory has changed to "${before.text}".`, { ifText: before.text });
      const kind = place.category ?? before.category;
      const repo = named ?? (kind === "project" ? before.repo : null);
      requireRepoMatchesCategory(kind, repo);
      return toMemoryView(await updateMemory(tx, before, { text, category: kind, repo }));
    });
  },
  text: ({ id }) => ["Changed ", code(id), "."],
});

export const forgetMemory = command({
  name: "memory.forget",
  summary: "Delete a memory, or all of them",
  input: z.strictObject({ id: idField.optional(), all: z.boolean().default(false), user: otherUser }),
  positional: ["id"],
  async run(context, { id, all, user }) {
    if (all === (id !== undefined)) throw new AppError("invalid", "Give a memory's id, or --all.");
    const owner = await resolveOwner(context, user);
    return context.db.$transaction(async (tx) => {
      const { count } = await tx.memory.deleteMany({ where: { userId: owner.id, id } });
      if (id && count === 0) throw new AppError("not_found", `There is no memory ${id}.`);
      await audit(tx, context.actor, "memory.forget", { owner: owner.name, count });
      return { forgotten: count };
    });
  },
  text: ({ forgotten }) => `Forgot ${forgotten} ${forgotten === 1 ? "memory" : "memories"}.`,
});

export const exportMemories = command({
  name: "memory.export",
  summary: "Print all your memories as JSON",
  input: z.strictObject({}),
  secret: true,
  async run({ db, actor }) {
    const memories = await db.memory.findMany({
      where: { userId: actor.id, ...inReadableRepos(actor) },
      orderBy: { id: "asc" },
    });
    return { memories: memories.map((memory) => ({ ...toMemoryView(memory), approved: memory.approved })) };
  },
});

export const memoriesOfRun = command({
  name: "memory.used",
  summary: "What a run was shown of your memory",
  input: z.strictObject({ run: idField }),
  internal: true,
  async run({ db, actor }, { run }) {
    const [uses, handoff] = await Promise.all([
      db.memoryUse.findMany({
        where: { runId: run, memory: { userId: actor.id, ...inReadableRepos(actor) } },
        include: { memory: true },
        orderBy: { memoryId: "desc" },
      }),
      db.handoff.findFirst({
        where: { userId: actor.id, claimedBy: run, ...inReadableRepos(actor) },
        select: { title: true },
      }),
    ]);
    return { memories: uses.map(({ memory, ambient }) => ({ ...toMemoryView(memory), ambient })), handoff };
  },
});
