import { hash } from "node:crypto";

/**
 * Returns the idempotency key for a form submission. `round` changes after each successful submission. So a retry after
 * a lost response has the same key, while an edited message, or the same text sent later, has a new one.
 */
export function formKey(round: string | undefined, ...content: unknown[]): string | undefined {
  if (!round) return undefined;
  // In the shape of a UUID, which some commands require.
  return hash("sha256", JSON.stringify([round, ...content])).replace(
    /^(.{8})(.{4})(.{4})(.{4})(.{12}).*/,
    "$1-$2-$3-$4-$5",
  );
}
