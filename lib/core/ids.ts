import { randomBytes } from "node:crypto";

let last = 0;

/** Ids sort by age, and are safe in a URL, a path and a branch name. */
export function newId(prefix: string): string {
  last = Math.max(Date.now(), last + 1);
  return `${prefix}_${last.toString(36)}${randomBytes(4).toString("hex")}`;
}

export function newSecret(): string {
  return randomBytes(32).toString("base64url");
}
