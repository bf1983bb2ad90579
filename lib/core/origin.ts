/** An issue or pull request on a forge. */
export type ForgeOrigin = {
  kind: "forge";
  /** The forge's name, such as `github`. */
  forge: string;
  /** The forge's own id for the repo, which survives a rename. */
  repoId: string;
  type: "issue" | "pull";
  number: number;
  /**
   * Reviews have threads of their own: one for those that people ask for, and one for each new head. So does each
   * question that is answered aside, while a run from elsewhere is working in the usual thread. So does work
   * on the pull request's own branch, unless it is done in the thread that opened it.
   */
  purpose?: "review" | "head" | "aside" | "branch";
};

/** A payload that was sent to a trigger, such as an alert or a ticket. */
export type TriggerOrigin = {
  kind: "trigger";
  name: string;
  /** A hash that is the same for repeats of one alert or ticket. */
  subject: string;
};

/** The outside place where a thread began. Only the surface that serves that place can set it. */
export type Origin = ForgeOrigin | TriggerOrigin;

/** Returns the key under which later requests from the same place find the thread, if they may join it. */
export function keyOfOrigin(origin: Origin): string | undefined {
  if (origin.kind === "trigger") return [origin.kind, origin.name, origin.subject].join(":");
  const { kind, forge, repoId, type, number, purpose } = origin;
  if (purpose === "head" || purpose === "aside") return undefined;
  return [kind, forge, repoId, type, number, ...(purpose ? [purpose] : [])].join(":");
}
