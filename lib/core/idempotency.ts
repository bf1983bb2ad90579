import { hash } from "node:crypto";

/**
 * The key for what a form sends. `round` changes once the form's action has worked, so a message that is sent again
 * after a lost response has the same key, while an edited one, or the same words later, have a new one.
 */
export function formKey(round: string | undefined, ...content: unknown[]): string | undefined {
  return round ? hash("sha256", JSON.stringify([round, ...content]), "base64url") : undefined;
}
