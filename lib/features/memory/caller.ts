import type { Category } from "#platform/config/blocks/memory.ts";
import type { Settings } from "./settings.ts";

/** One of a person's agents. */
export interface Address {
  userId: string;
  /** A client's id, `thread:<id>`, `RUNS` or `PERSON`. */
  agent: string;
  name: string;
}

/** Whichever of a person's runs is live, or else the next. */
export const RUNS = "runs";
/** The person, who reads with `messages list`. */
export const PERSON = "me";
export const THREAD = "thread:";

/** A run or a client, with what it may do at this moment. It is built anew for each call, so a revoke acts at once. */
export interface Caller extends Address {
  /** The identity of the repo that it works in. */
  repo: string | null;
  categories: readonly Category[];
  settings: Settings;
  runId?: string;
}

export const isRun = ({ agent }: Pick<Address, "agent">): boolean => agent.startsWith(THREAD);
