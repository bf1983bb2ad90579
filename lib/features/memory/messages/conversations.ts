import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { AgentConversation } from "#platform/db/generated/client.ts";
import { type Address, PERSON } from "../caller.ts";
import { addressKey, getAgent, membersOf } from "./agents.ts";

/** How many messages a conversation allows before its owner must approve more, and how many each approval adds. */
export const MESSAGE_CAP = 20;
/** A message to the same agents within this time continues the conversation, so starting over cannot evade the cap. */
const CONTINUES_MS = 24 * 3_600_000;

export interface Target {
  to?: string;
  groupId?: string;
  conversationId?: string;
  replyTo?: string;
}

interface Resolved {
  conversation: AgentConversation;
  recipients: Address[];
}

/** Returns a conversation and its participants. Throws unless this agent has sent or received a message in it. */
export async function getConversation(tx: DbClient, self: Address, id: string): Promise<Resolved> {
  const conversation = await tx.agentConversation.findUnique({
    where: { id },
    include: { messages: { include: { deliveries: true } } },
  });
  const messages = conversation?.messages ?? [];
  const deliveries = messages.flatMap((message) => message.deliveries);
  const participants = [...messages, ...deliveries.filter(({ status }) => status === "delivered")];
  if (
    !conversation ||
    !participants.some(
      (participant) =>
        participant.userId === self.userId && (participant.agent === self.agent || self.agent === PERSON),
    )
  )
    throw new AppError("not_found", `There is no conversation ${id} that you are part of.`);
  return { conversation, recipients: [...messages, ...deliveries] };
}

async function conversationBetween(
  tx: DbClient,
  sender: Address,
  between: string,
  recipients: Address[],
): Promise<Resolved> {
  const recent = await tx.agentConversation.findFirst({
    where: { between, updatedAt: { gt: new Date(Date.now() - CONTINUES_MS) } },
  });
  const data = { id: newId("cnv"), userId: sender.userId, between, allowance: MESSAGE_CAP };
  return { conversation: recent ?? (await tx.agentConversation.create({ data })), recipients };
}

/** A conversation between two agents is keyed by both their addresses, with a space between them. */
const isOfGroup = ({ between }: AgentConversation): boolean => !between.includes(" ");

/**
 * Returns a message's conversation and recipients. By default, a reply in a group's conversation goes to everyone in it,
 * and any other reply to the original message's author.
 */
export async function resolveTarget(
  tx: DbClient,
  sender: Address,
  { to, groupId, conversationId, replyTo }: Target,
): Promise<Resolved> {
  const named = [to, groupId, conversationId].filter(Boolean).length;
  if (named > 1 || (named === 0 && !replyTo))
    throw new AppError("invalid", "Name one of: an agent, a group, a conversation, or a message to reply to.");
  if (replyTo) {
    const original = await tx.agentMessage.findUnique({ where: { id: replyTo } });
    if (!original || (conversationId ?? original.conversationId) !== original.conversationId)
      throw new AppError("not_found", `There is no message ${replyTo} to reply to.`);
    const found = await getConversation(tx, sender, original.conversationId);
    if (conversationId || (named === 0 && isOfGroup(found.conversation))) return found;
    const recipients = groupId
      ? await membersOf(tx, sender.userId, groupId)
      : [to ? await getAgent(tx, sender.userId, to) : original];
    // Another user's approval covers only their agents that are already in the conversation.
    const known = found.recipients.map(addressKey);
    if (
      recipients.some((participant) => participant.userId !== sender.userId && !known.includes(addressKey(participant)))
    )
      throw new AppError("invalid", `${to} is not in this conversation. Write to it without reply_to.`);
    return { ...found, recipients };
  }
  if (groupId)
    return conversationBetween(tx, sender, `${sender.userId}/${groupId}`, await membersOf(tx, sender.userId, groupId));
  if (!to) return getConversation(tx, sender, conversationId ?? "");
  const recipient = await getAgent(tx, sender.userId, to);
  return conversationBetween(tx, sender, [sender, recipient].map(addressKey).toSorted().join(" "), [recipient]);
}

/** Counts a message against the cap, unless the conversation's owner sent it in person. */
export async function spendAllowance(tx: DbClient, sender: Address, { id, userId }: AgentConversation): Promise<void> {
  const cost = sender.agent === PERSON && sender.userId === userId ? 0 : 1;
  const { count } = await tx.agentConversation.updateMany({
    where: { id, allowance: { gte: cost } },
    data: { allowance: { decrement: cost } },
  });
  if (count === 0)
    throw new AppError(
      "rate_limited",
      `This conversation has reached its cap, and the message was not sent. To go on, call propose_collaboration with kind "continue" and conversation_id "${id}". The owner decides.`,
    );
}
