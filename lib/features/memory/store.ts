import type { Actor } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import type { Category } from "#platform/config/blocks/memory.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Memory } from "#platform/db/generated/client.ts";
import { fingerprintOf, toSearchWords } from "./normalize.ts";
import { inReadableRepos } from "./repos.ts";
import { indexMemories, lockOwner } from "./sql.ts";

const MAX_INBOX = 200;
/** The limit for each user. Recall speed is measured at this size. */
const MAX_MEMORIES = 100_000;

export interface MemoryView {
  id: string;
  text: string;
  category: Category;
  repo: string | null;
  source: string;
  createdAt: string;
}

export function toMemoryView({ id, text, category, repo, source, createdAt }: Memory): MemoryView {
  return { id, text, category, repo, source, createdAt: createdAt.toISOString() };
}

export function textColumns(text: string): Pick<Memory, "text" | "words" | "fingerprint"> {
  return { text, words: toSearchWords(text), fingerprint: fingerprintOf(text) };
}

type Draft = Pick<Memory, "userId" | "text" | "category" | "repo" | "approved" | "source">;

/** Stores a memory. If an identical one exists, returns that instead, and approves it if the draft is approved. */
export async function saveMemory(tx: DbClient, draft: Draft): Promise<Memory> {
  const { userId, category, repo, approved } = draft;
  const text = textColumns(draft.text);
  await lockOwner(tx, userId);
  const same = await tx.memory.findFirst({ where: { userId, category, repo, fingerprint: text.fingerprint } });
  if (same) return approved && !same.approved ? updateMemory(tx, same, { approved }) : same;
  if (!approved && (await tx.memory.count({ where: { userId, approved } })) >= MAX_INBOX)
    throw new AppError(
      "rate_limited",
      `The inbox already holds ${MAX_INBOX} proposed memories, so this one was not saved.`,
    );
  if ((await tx.memory.count({ where: { userId } })) >= MAX_MEMORIES)
    throw new AppError(
      "rate_limited",
      `A person may have ${MAX_MEMORIES.toLocaleString("en")} memories, so this one was not saved. Forget some first.`,
    );
  const memory = await tx.memory.create({ data: { ...draft, ...text, id: newId("mem") } });
  await indexMemories(tx, [memory.id]);
  return memory;
}

/** Updates a memory. If it is approved and now duplicates another memory, the other is deleted. */
export async function updateMemory(
  tx: DbClient,
  before: Memory,
  change: Partial<Pick<Memory, "text" | "category" | "repo" | "approved">>,
): Promise<Memory> {
  const { id, userId } = before;
  const { category = before.category, repo = before.repo, approved = before.approved } = change;
  const text = textColumns(change.text ?? before.text);
  await lockOwner(tx, userId);
  const duplicates = { userId, category, repo, fingerprint: text.fingerprint, id: { not: id } };
  if (approved) await tx.memory.deleteMany({ where: duplicates });
  const memory = await tx.memory.update({
    where: { id },
    data: { ...text, category, repo, approved, terms: { deleteMany: {} } },
  });
  await indexMemories(tx, [id]);
  return memory;
}

/** Returns one of the actor's memories. Another user's memory is reported as not found, even to an admin. */
export async function getMemory(tx: DbClient, actor: Actor, id: string): Promise<Memory> {
  const memory = await tx.memory.findFirst({ where: { id, userId: actor.id, ...inReadableRepos(actor) } });
  if (!memory) throw new AppError("not_found", `You have no memory ${id}.`);
  return memory;
}
