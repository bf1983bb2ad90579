import type { ErrorCode } from "#core/errors.ts";
import type { Text } from "#core/text.ts";
import type { SendResult } from "#surfaces/dashboard/chat/send.ts";
import { type FormState, nonEmptyFields, readFormFields } from "../form/state.ts";
import type { PickedImage } from "./images.ts";

export const secretReply = (value: Text): FormState["secret"] => ({
  about: "This answer is shown once, and is not stored.",
  value,
});

export async function sendMessage(
  form: FormData,
  images: PickedImage[],
): Promise<SendResult | { error: { message: string; code?: ErrorCode } }> {
  const attachments = images.map(({ name, mime, url }) => ({ name, mime, data: url.slice(url.indexOf(",") + 1) }));
  const body = JSON.stringify({ text: "", ...nonEmptyFields(readFormFields(form)), attachments });
  const response = await fetch("/api/dashboard/chat", { method: "POST", body });
  // A reverse proxy may have its own size limit, and its error response is not JSON.
  if (response.status === 413) return { error: { message: "This message is too large. Send fewer images." } };
  return response.json();
}
