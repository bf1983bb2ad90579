import type { Category } from "#platform/config/blocks/memory.ts";
import type { Settings } from "./settings.ts";

/** Identifies one of a user's agents. */
export interface Address {
  userId: string;
  /** A client's id, `thread:<id>`, `RUNS` or `PERSON`. */
  agent: string;
  name: string;
}

/** The address of any live run of the user, or of their next run if none is live. */
export const RUNS = "runs";
/** The address of the user, who reads messages with `messages list`. */
export const PERSON = "me";
export const THREAD = "thread:";

/** A run or a client with its current permissions. It is rebuilt for each call, so a revocation applies at once. */
export interface Caller extends Address {
  /** The identity of the repo that the caller works in. */
  repo: string | null;
  categories: readonly Category[];
  settings: Settings;
  runId?: string;
}

export const isRun = ({ agent }: Pick<Address, "agent">): boolean => agent.startsWith(THREAD);
