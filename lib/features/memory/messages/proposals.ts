import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { DeliveryStatus, Proposal } from "#platform/db/generated/client.ts";
import { type Address, PERSON } from "../caller.ts";
import { lockOwner } from "../sql.ts";
import { agentNotFound, EVERYONE, findOwnAgent, loadAgentNamer, membersOf } from "./agents.ts";
import { getConversation, MESSAGE_CAP } from "./conversations.ts";

const MAX_UNDECIDED = 20;

type Draft = Pick<Proposal, "userId" | "kind" | "conversationId" | "text"> & { members?: string[] };

/** Adds a proposal to a user's inbox, unless the same one is already waiting there. */
async function addProposal(tx: DbClient, from: Address, { members = [], ...draft }: Draft): Promise<Proposal> {
  const { userId, kind, conversationId } = draft;
  const open = await tx.proposal.findMany({ where: { userId, kind, approved: null } });
  const same = open.find(
    (proposal) => proposal.conversationId === conversationId && String(proposal.members) === String(members),
  );
  if (same) return same;
  if (open.length >= MAX_UNDECIDED)
    throw new AppError("rate_limited", `That inbox already holds ${MAX_UNDECIDED} undecided proposals of this kind.`);
  const source = (await loadAgentNamer(tx, userId, [from]))(from);
  return tx.proposal.create({ data: { ...draft, members, source, id: newId(kind === "create" ? "grp" : "prp") } });
}

/** Returns the delivery status for a message to another user, who is asked for approval once per conversation. */
export async function askToContact(
  tx: DbClient,
  from: Address,
  userId: string,
  conversationId: string,
  text: string,
): Promise<DeliveryStatus> {
  const question = { userId, conversationId, kind: "contact" as const };
  const { approved } =
    (await tx.proposal.findFirst({ where: question })) ?? (await addProposal(tx, from, { ...question, text }));
  return approved === null ? "held" : approved ? "waiting" : "rejected";
}

export async function proposeGroup(
  tx: DbClient,
  from: Address,
  agentNames: readonly string[] | undefined,
  reason = "",
): Promise<Proposal> {
  const { userId } = from;
  await lockOwner(tx, userId);
  const named = agentNames ? [] : await membersOf(tx, userId, EVERYONE);
  for (const agentName of agentNames ?? []) {
    const agent = await findOwnAgent(tx, userId, agentName);
    if (!agent) throw agentNotFound(agentName);
    named.push(agent);
  }
  const members = new Map([from, ...named].map(({ agent, name }) => [agent, name]));
  const text = `A group of ${[...members.values()].join(", ")}. ${reason}`.trim();
  return addProposal(tx, from, {
    userId,
    kind: "create",
    conversationId: null,
    members: [...members.keys()].toSorted(),
    text,
  });
}

export async function proposeContinuing(
  tx: DbClient,
  from: Address,
  conversationId: string,
  reason = "",
): Promise<Proposal> {
  const { userId } = (await getConversation(tx, from, conversationId)).conversation;
  await lockOwner(tx, userId);
  const text = `${MESSAGE_CAP} more messages in ${conversationId}. ${reason}`.trim();
  return addProposal(tx, from, { userId, kind: "continue", conversationId, text });
}

/** Approves or rejects a proposal. Returns false if the user has no undecided proposal with this id. */
export async function decideProposal(tx: DbClient, userId: string, id: string, approved: boolean): Promise<boolean> {
  const [proposal] = await tx.proposal.updateManyAndReturn({
    where: { id, userId, approved: null },
    data: { approved },
  });
  if (!proposal?.conversationId) return !!proposal;
  const { kind, conversationId } = proposal;
  // This update also takes the row lock that sending takes, so no message can stay held after the decision.
  const increment = kind === "continue" && approved ? MESSAGE_CAP : 0;
  await tx.agentConversation.updateMany({ where: { id: conversationId }, data: { allowance: { increment } } });
  if (kind === "contact") {
    const held = { userId, status: "held" as const, message: { conversationId } };
    if (approved) await tx.delivery.updateMany({ where: { ...held, agent: PERSON }, data: { status: "delivered" } });
    await tx.delivery.updateMany({ where: held, data: { status: approved ? "waiting" : "rejected" } });
  }
  return true;
}
