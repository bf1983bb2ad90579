import { hash } from "node:crypto";

/**
 * The key for what a form sends. `round` changes once the form's action has worked, so a message that is sent again
 * after a lost response has the same key, while an edited one, or the same words later, have a new one.
 */
export function formKey(round: string | undefined, ...content: unknown[]): string | undefined {
  if (!round) return undefined;
  // In the shape of a UUID, which some commands require.
  return hash("sha256", JSON.stringify([round, ...content])).replace(
    /^(.{8})(.{4})(.{4})(.{4})(.{12}).*/,
    "$1-$2-$3-$4-$5",
  );
}
