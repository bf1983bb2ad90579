import type { FaultCode } from "#core/errors.ts";
import type { Text } from "#core/text.ts";
import type { Sent } from "#surfaces/dashboard/chat/send.ts";
import { type FormState, filledIn, typedIn } from "../form/state.ts";
import type { Picked } from "./images.ts";

export const shownOnce = (value: Text): FormState["secret"] => ({
  about: "This answer is shown once, and is not stored.",
  value,
});

export async function sendMessage(
  form: FormData,
  images: Picked[],
): Promise<Sent | { error: { message: string; code?: FaultCode } }> {
  const attachments = images.map(({ name, mime, url }) => ({ name, mime, data: url.slice(url.indexOf(",") + 1) }));
  const body = JSON.stringify({ text: "", ...filledIn(typedIn(form)), attachments });
  const response = await fetch("/api/dashboard/chat", { method: "POST", body });
  // A reverse proxy may have its own size limit, and its error response is not JSON.
  if (response.status === 413) return { error: { message: "This message is too large. Send fewer images." } };
  return response.json();
}
