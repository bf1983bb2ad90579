import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code, listText } from "#core/text.ts";
import type { ProposalKind } from "#platform/db/generated/client.ts";
import { idField } from "../fields.ts";
import { decideProposal } from "../messages/proposals.ts";
import { mailTopic } from "../messages/receive.ts";
import { inReadableRepos } from "../repos.ts";
import { lockOwner } from "../sql.ts";
import { type MemoryView, toMemoryView, updateMemory } from "../store.ts";

export type InboxItem =
  ({ kind: "memory" } & MemoryView) | ({ kind: ProposalKind } & Omit<MemoryView, "category" | "repo">);

export const listInbox = command({
  name: "inbox.list",
  summary: "List what agents have proposed to you",
  input: z.strictObject({}),
  secret: true,
  async run({ db, actor }) {
    const [memories, proposals] = await Promise.all([
      db.memory.findMany({ where: { userId: actor.id, approved: false, ...inReadableRepos(actor) } }),
      db.proposal.findMany({ where: { userId: actor.id, approved: null } }),
    ]);
    const items: InboxItem[] = [
      ...memories.map((memory) => ({ ...toMemoryView(memory), kind: "memory" as const })),
      ...proposals.map(({ id, kind, text, source, createdAt }) => ({
        id,
        kind,
        text,
        source,
        createdAt: createdAt.toISOString(),
      })),
    ];
    return { items: items.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt)) };
  },
  text: ({ items }) =>
    listText(items, "Your inbox is empty.", (item) => [
      code(item.id),
      ` ${item.kind === "memory" ? item.category : item.kind}, from ${item.source}: ${item.text}`,
    ]),
});

async function decide(
  { db, bus, actor }: Context,
  id: string,
  approved: boolean,
): Promise<{ id: string; approved: boolean }> {
  await db.$transaction(async (tx) => {
    await lockOwner(tx, actor.id);
    const memory = await tx.memory.findFirst({ where: { id, userId: actor.id, approved: false } });
    if (memory) await (approved ? updateMemory(tx, memory, { approved }) : tx.memory.delete({ where: { id } }));
    else if (!(await decideProposal(tx, actor.id, id, approved)))
      throw new AppError("not_found", `Your inbox holds no ${id}.`);
  });
  bus.publish(mailTopic(actor.id));
  return { id, approved };
}

const byId = { input: z.strictObject({ id: idField }), positional: ["id"] };

export const approveItem = command({
  name: "inbox.approve",
  summary: "Accept a proposal",
  ...byId,
  run: (context, { id }) => decide(context, id, true),
  text: ({ id }) => ["Approved ", code(id), "."],
});

export const rejectItem = command({
  name: "inbox.reject",
  summary: "Turn a proposal down",
  ...byId,
  run: (context, { id }) => decide(context, id, false),
  text: ({ id }) => ["Rejected ", code(id), "."],
});
