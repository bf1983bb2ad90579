import { hash } from "node:crypto";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { AgentMessage, Delivery, DeliveryStatus } from "#platform/db/generated/client.ts";
import { type Address, PERSON } from "../caller.ts";
import { lockOwner } from "../sql.ts";
import { addressKey, loadAgentNamer } from "./agents.ts";
import { resolveTarget, spendAllowance, type Target } from "./conversations.ts";
import { askToContact } from "./proposals.ts";
import { mailTopic } from "./receive.ts";

export interface OutgoingMessage extends Target {
  body: string;
  key: string;
}

export interface SentMessage {
  id: string;
  conversationId: string;
  /** True if this message was already sent with the same key, so nothing was sent again. */
  duplicate: boolean;
  receipts: { to: string; status: DeliveryStatus }[];
}

type Stored = AgentMessage & { deliveries: Delivery[] };

async function store(tx: DbClient, sender: Address, outgoing: OutgoingMessage, digest: string): Promise<Stored> {
  const { conversation, recipients: named } = await resolveTarget(tx, sender, outgoing);
  const recipients = new Map(named.map((recipient) => [addressKey(recipient), recipient]));
  recipients.delete(addressKey(sender));
  if (recipients.size === 0) throw new AppError("invalid", "That names no agent but the sender.");
  await spendAllowance(tx, sender, conversation);

  const deliveries = [];
  for (const { userId, agent, name } of recipients.values()) {
    const needsNoApproval = userId === sender.userId || userId === conversation.userId;
    const status = needsNoApproval ? "waiting" : await askToContact(tx, sender, userId, conversation.id, outgoing.body);
    deliveries.push({
      id: newId("dlv"),
      userId,
      agent,
      name,
      status: status === "waiting" && agent === PERSON ? ("delivered" as const) : status,
    });
  }
  const { body, key, replyTo } = outgoing;
  const from = { userId: sender.userId, agent: sender.agent, name: sender.name };
  return tx.agentMessage.create({
    data: {
      id: newId("amsg"),
      conversationId: conversation.id,
      ...from,
      key,
      digest,
      body,
      replyTo,
      deliveries: { create: deliveries },
    },
    include: { deliveries: true },
  });
}

/** Sends a message once per idempotency key. A retry returns the current receipts of the original message. */
export async function sendAgentMessage(
  { db, bus }: Services,
  sender: Address,
  outgoing: OutgoingMessage,
): Promise<SentMessage> {
  const { body, to, groupId, conversationId, replyTo } = outgoing;
  const key = outgoing.key.toLowerCase();
  const digest = hash("sha256", JSON.stringify([body, to, groupId, conversationId, replyTo]));
  const { message, duplicate } = await db.$transaction(async (tx) => {
    await lockOwner(tx, sender.userId);
    const earlier = await tx.agentMessage.findFirst({
      where: { userId: sender.userId, agent: sender.agent, key },
      include: { deliveries: true },
    });
    if (earlier && earlier.digest !== digest)
      throw new AppError(
        "conflict",
        "That idempotency key was used for a different message. Make a new UUID for each one.",
      );
    return { message: earlier ?? (await store(tx, sender, { ...outgoing, key }, digest)), duplicate: !!earlier };
  });
  for (const userId of new Set(message.deliveries.map((delivery) => delivery.userId))) bus.publish(mailTopic(userId));
  const nameOf = await loadAgentNamer(db, sender.userId, message.deliveries);
  const receipts = message.deliveries.map((delivery) => ({ to: nameOf(delivery), status: delivery.status }));
  return { id: message.id, conversationId: message.conversationId, duplicate, receipts };
}
