import type { Actor } from "./command.ts";
import type { Effort, HarnessName, HarnessScope, Identity, Mode } from "./constants.ts";
import type { NewEvent } from "./events.ts";

/** What an agent was when the run was asked for. */
export interface Preset {
  /** The built-in agent that it is or extends. */
  base: string;
  identity: Identity;
  instructions: string;
}

/** A run while this node works on it. Folders that keep something per run add it to this interface. */
export interface LiveRun {
  id: string;
  attempt: number;
  threadId: string;
  parentId: string | null;
  channelId: string | null;
  requester: Actor;
  request: string;
  agent: string;
  preset: Preset;
  harness: HarnessName;
  harnessScope: HarnessScope;
  effort: Effort | null;
  /** Follows changes made while the run is live. */
  mode: Mode;
  branch: string | null;
  /** Set when the run must write up: every further call is refused with it. */
  toolsOff?: string;
  /** Aborts when this attempt is over, for whatever reason. */
  signal: AbortSignal;
  /** Resolves once the events are durable. Rejects if another worker has taken the run. */
  record(...events: NewEvent[]): Promise<void>;
  /** Ends the run as failed. */
  fail(error: string): void;
  /** Keeps the run from ending until this work, which still has something to record, is done. */
  waitFor(work: Promise<unknown>): void;
  /** Runs when this attempt is over. */
  onClose(cleanUp: () => Promise<void> | void): void;
}

declare module "./services.ts" {
  interface Services {
    /** This node's live runs, by bearer. A bearer dies with its attempt. */
    live: Map<string, LiveRun>;
  }
}
