import { randomUUID } from "node:crypto";
import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code, listText } from "#core/text.ts";
import { RUNS } from "../caller.ts";
import { idField } from "../fields.ts";
import { loadAgentNamer, personAddress } from "../messages/agents.ts";
import { type SentMessage, sendAgentMessage } from "../messages/send.ts";
import { loadSettings } from "../settings.ts";
import { messageBody } from "../tools.ts";

const formatReceipts = ({ receipts }: Pick<SentMessage, "receipts">): string =>
  receipts.map(({ to, status }) => `${to} (${status})`).join(", ");

export const sendAsPerson = command({
  name: "messages.send",
  summary: "Send a message to one of your agents",
  input: z.strictObject({
    body: messageBody,
    to: idField.optional().describe(`${RUNS}, a run, a thread, a client, or <person>/<agent>`),
    groupId: idField.optional(),
    conversationId: idField.optional(),
    replyTo: idField.optional(),
    idempotencyKey: z.guid("expected a UUID").optional().describe("Makes a retry safe"),
  }),
  positional: ["body"],
  stdin: "body",
  async run(context, { idempotencyKey, ...message }) {
    if (!(await loadSettings(context, { user: context.actor })).messaging)
      throw new AppError("forbidden", "Messaging is off. `config set me --memory.messaging true` turns it on.");
    return sendAgentMessage(context, personAddress(context.actor.id), {
      ...message,
      key: idempotencyKey ?? randomUUID(),
    });
  },
  text: (sent) => ["Sent ", code(sent.id), ` to ${formatReceipts(sent)}.`],
});

export const listMessages = command({
  name: "messages.list",
  summary: "List the messages that your agents sent and were sent, with receipts",
  input: z.strictObject({ conversationId: idField.optional(), limit: z.int().min(1).max(500).default(50) }),
  secret: true,
  async run({ db, actor }, { conversationId, limit }) {
    const userId = actor.id;
    const rows = await db.agentMessage.findMany({
      where: { conversationId, OR: [{ userId }, { deliveries: { some: { userId } } }] },
      include: { deliveries: { orderBy: { id: "asc" } } },
      orderBy: { id: "desc" },
      take: limit,
    });
    const nameOf = await loadAgentNamer(db, userId, [...rows, ...rows.flatMap(({ deliveries }) => deliveries)]);
    return {
      messages: rows.map((row) => ({
        id: row.id,
        conversationId: row.conversationId,
        from: nameOf(row),
        body: row.body,
        replyTo: row.replyTo,
        createdAt: row.createdAt.toISOString(),
        receipts: row.deliveries.map((delivery) => ({ to: nameOf(delivery), status: delivery.status })),
      })),
    };
  },
  text: ({ messages }) =>
    listText(messages, "No messages.", (message) => [
      code(message.id),
      ` ${message.from} to ${formatReceipts(message)}: ${message.body}`,
    ]),
});
