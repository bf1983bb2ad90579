import { z } from "zod";
import { command, execute } from "#core/command.ts";
import { readCommand } from "#core/command-body.ts";
import { HARNESSES } from "#core/constants.ts";
import type { Route } from "#core/feature.ts";
import { formKey } from "#core/idempotency.ts";
import { newId } from "#core/ids.ts";
import { spansOf, type Text } from "#core/text.ts";
import { requestSchema } from "#engine/runs/request.ts";
import { handleMessageOnce } from "#features/chat/once.ts";
import { requireActor } from "#platform/access/request-actor.ts";

/** The thread that received the message, or a reply that contains a credential and is therefore not stored. */
export type SendResult = { thread: string } | { secret: Text };

export const sendMessage = command({
  name: "dashboard.send",
  summary: "Take a message from the chat: a request, a follow-up or a command",
  internal: true,
  input: requestSchema.omit({ idempotencyKey: true }).extend({
    harness: z.enum(HARNESSES).optional(),
    round: z.string().max(100).optional(),
    /** Set when the user has confirmed that the text is a request and not a command. */
    as: z.literal("request").optional(),
  }),
  async run(context, { round, as, harness, ...message }): Promise<SendResult> {
    // The key omits the composer's choices, because the pickers disappear once the first attempt has started a run.
    const key = formKey(round, message.text, message.attachments ?? []);
    const thread = message.thread ?? newId("thr");
    const text = as ? `ask: ${message.text}` : message.text;
    const handled = await handleMessageOnce(context, { ...message, text, thread, idempotencyKey: key }, thread, {
      harness: harness && { value: harness, scope: "request" },
    });
    if (!("reply" in handled)) return { thread: handled.run.threadId };
    if (handled.secret) return { secret: spansOf(handled.reply) };
    return { thread: handled.chat || thread };
  },
});

/** The chat uses a route instead of a server action, because images exceed the size limit of server actions. */
export const chatSend: Route = async (services, request) => {
  const actor = await requireActor(services, request);
  const body = await readCommand(request);
  const sent = await execute({ ...services, actor, surface: "web", signal: request.signal }, sendMessage, body);
  return Response.json(sent, { headers: { "cache-control": "no-store" } });
};
