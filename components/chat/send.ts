import type { Sent } from "#dashboard/chat/send.ts";
import type { Picked } from "./images.ts";

/** Rejects with words for the person. */
export async function sendMessage(form: HTMLFormElement, images: Picked[]): Promise<Sent> {
  const fields = Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));
  const attachments = images.map(({ name, mime, url }) => ({ name, mime, data: url.slice(url.indexOf(",") + 1) }));
  const answer = await fetch("/api/dashboard/chat", {
    method: "POST",
    body: JSON.stringify({ ...fields, attachments }),
  })
    .then((response) => response.json())
    .catch(() => ({ error: { message: "The server did not answer. Your message is still here." } }));
  if (answer.error) throw new Error(answer.error.message);
  return answer;
}
