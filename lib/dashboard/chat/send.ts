import { requireActor } from "#access/request-actor.ts";
import { handleMessage } from "#chat/message.ts";
import type { Route } from "#core/feature.ts";
import { MAX_COMMAND_BYTES, parseJson, readBody } from "#core/http.ts";
import { newId } from "#core/ids.ts";
import { parseInput, storableJson } from "#core/input.ts";
import { spansOf, type Text } from "#core/text.ts";
import { mask } from "#record/mask.ts";
import { requestSchema } from "#runs/request.ts";

/** The thread that the message went to, or an answer that holds a credential and so is kept nowhere. */
export type Sent = { thread: string } | { secret: Text };

/** A route, where other forms use server actions, because images are too large for those. */
export const chatSend: Route = async (services, request) => {
  const actor = await requireActor(services, request);
  const body = parseJson(await readBody(request, MAX_COMMAND_BYTES));
  const message = parseInput(requestSchema, JSON.parse(storableJson(body)));
  const thread = message.thread ?? newId("thr");
  const handled = await handleMessage(
    { ...services, actor, surface: "web", signal: request.signal },
    { ...message, thread },
  );
  if ("reply" in handled) {
    if (handled.secret)
      return Response.json({ secret: handled.reply } satisfies Sent, { headers: { "cache-control": "no-store" } });
    const reply = JSON.parse(storableJson(spansOf(handled.reply)));
    await services.db.chatCommand.create({
      data: { id: newId("cmd"), userId: actor.id, chat: thread, text: mask(message.text), reply },
    });
  }
  return Response.json({ thread } satisfies Sent);
};
