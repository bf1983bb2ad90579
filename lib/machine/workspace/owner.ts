import type { Actor } from "#core/command.ts";
import type { Preset } from "#core/constants.ts";
import type { NewEvent } from "#core/events.ts";

/** What a workspace needs from the run that is using it. */
export interface WorkspaceOwner {
  id: string;
  attempt: number;
  threadId: string;
  /** Writing runs with the same key share a workspace. */
  history: string;
  channelId: string | null;
  requester: Actor;
  preset: Preset;
  branch: string | null;
  /** The run has ended, and its workspace is open again only for a preview. Nothing is saved or pushed. */
  isVisitor?: boolean;
  /** Whether the run is in plan mode at this moment, and so may not push. */
  isPlanning?(): boolean;
  /** Aborts when the attempt ends. */
  signal: AbortSignal;
  /** Resolves once the events are durable. Rejects if another worker has taken the run. */
  record(...events: NewEvent[]): Promise<void>;
  /** Ends the attempt because of an error. */
  abandon(error: unknown): void;
  onClose(cleanUp: () => Promise<void> | void): void;
}
