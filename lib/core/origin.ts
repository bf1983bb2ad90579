/** An issue or pull request on a forge. */
export type ForgeOrigin = {
  kind: "forge";
  /** The forge's name, such as `github`. */
  forge: string;
  /** The forge's own id for the repo, which survives a rename. */
  repoId: string;
  type: "issue" | "pull";
  number: number;
  /** Reviews have threads of their own: one for those that people ask for, and one for each new head. */
  purpose?: "review" | "head";
};

/** The outside place where a thread began. Only the surface that serves that place can set it. */
export type Origin = ForgeOrigin;

/** Returns the key under which later requests from the same place find the thread. A head's review has none. */
export function keyOfOrigin({ kind, forge, repoId, type, number, purpose }: Origin): string | undefined {
  if (purpose === "head") return undefined;
  return [kind, forge, repoId, type, number, ...(purpose ? [purpose] : [])].join(":");
}
