import type { Context } from "#core/command.ts";
import { newId } from "#core/ids.ts";
import { toStorableJson } from "#core/input.ts";
import { serialByKey } from "#core/serial.ts";
import { spansOf, type Text } from "#core/text.ts";
import type { RunOptions, RunRequest } from "#engine/runs/request.ts";
import { mask } from "#platform/record/mask.ts";
import { type Handled, handleMessage } from "./message.ts";

/** Stands for the chat of a command that no web chat shows. */
const NO_CHAT = "";

const inTurn = serialByKey();

/**
 * Like `handleMessage`, but a command that is sent again with its `idempotencyKey` returns its first reply. `chat` is
 * the web chat that shows the command. A reply that holds a credential is never stored, so that command runs again.
 */
export function handleMessageOnce(
  context: Context,
  message: RunRequest,
  chat: string = NO_CHAT,
  options?: RunOptions,
): Promise<Handled & { chat?: string }> {
  const { db, actor } = context;
  const [userId, key] = [actor.id, message.idempotencyKey];

  async function handle(): Promise<Handled & { chat?: string }> {
    const earlier = key && (await db.chatCommand.findUnique({ where: { userId_key: { userId, key } } }));
    if (earlier) return { reply: earlier.reply as Text, secret: false, chat: earlier.chat };
    const handled = await handleMessage(context, message, options);
    if ("reply" in handled && !handled.secret && (key || chat)) {
      const reply = JSON.parse(toStorableJson(spansOf(handled.reply)));
      const data = { id: newId("cmd"), userId, key, chat, text: mask(message.text), reply };
      await db.chatCommand.createMany({ data, skipDuplicates: true });
    }
    return handled;
  }
  return key ? inTurn(`${userId} ${key}`, handle) : handle();
}
