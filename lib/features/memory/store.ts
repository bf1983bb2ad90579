import type { Actor } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import type { Category } from "#platform/config/blocks/memory.ts";
import type { Tx } from "#platform/db/driver.ts";
import type { Memory } from "#platform/db/generated/client.ts";
import { inReadableRepos } from "./repos.ts";
import { index } from "./search.ts";
import { fingerprintOf, wordsOf } from "./words.ts";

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

/** Locks a user's memory data until this transaction ends, across all nodes. */
export async function lockOwner(tx: Tx, userId: string): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('memory'), hashtext(${userId}))`;
}

export function withText(text: string): Pick<Memory, "text" | "words" | "fingerprint"> {
  return { text, words: wordsOf(text), fingerprint: fingerprintOf(text) };
}

type Draft = Pick<Memory, "userId" | "text" | "category" | "repo" | "approved" | "source">;

/** Stores a memory. If an identical one exists, returns that instead, and approves it if the draft is approved. */
export async function remember(tx: Tx, draft: Draft): Promise<Memory> {
  const { userId, category, repo, approved } = draft;
  const text = withText(draft.text);
  await lockOwner(tx, userId);
  const same = await tx.memory.findFirst({ where: { userId, category, repo, fingerprint: text.fingerprint } });
  if (same) return approved && !same.approved ? revise(tx, same, { approved }) : same;
  if (!approved && (await tx.memory.count({ where: { userId, approved } })) >= MAX_INBOX)
    throw new Fault(
      "rate_limited",
      `The inbox already holds ${MAX_INBOX} proposed memories, so this one was not saved.`,
    );
  if ((await tx.memory.count({ where: { userId } })) >= MAX_MEMORIES)
    throw new Fault(
      "rate_limited",
      `A person may have ${MAX_MEMORIES.toLocaleString("en")} memories, so this one was not saved. Forget some first.`,
    );
  const memory = await tx.memory.create({ data: { ...draft, ...text, id: newId("mem") } });
  await index(tx, [memory.id]);
  return memory;
}

/** Updates a memory. If it is approved and now duplicates another memory, the other is deleted. */
export async function revise(
  tx: Tx,
  before: Memory,
  change: Partial<Pick<Memory, "text" | "category" | "repo" | "approved">>,
): Promise<Memory> {
  const { id, userId } = before;
  const { category = before.category, repo = before.repo, approved = before.approved } = change;
  const text = withText(change.text ?? before.text);
  await lockOwner(tx, userId);
  const duplicates = { userId, category, repo, fingerprint: text.fingerprint, id: { not: id } };
  if (approved) await tx.memory.deleteMany({ where: duplicates });
  const memory = await tx.memory.update({
    where: { id },
    data: { ...text, category, repo, approved, terms: { deleteMany: {} } },
  });
  await index(tx, [id]);
  return memory;
}

/** Returns one of the actor's memories. Another user's memory is reported as not found, even to an admin. */
export async function getMemory(tx: Tx, actor: Actor, id: string): Promise<Memory> {
  const memory = await tx.memory.findFirst({ where: { id, userId: actor.id, ...inReadableRepos(actor) } });
  if (!memory) throw new Fault("not_found", `You have no memory ${id}.`);
  return memory;
}
