import type { ConversationSpec, HarnessEvent, UserMessage } from "../contract.ts";

/** The name under which pi knows the model proxy. pi keeps thinking signatures only while this stays the same. */
export const PROVIDER = "switchboard";

export interface HostOptions {
  server: string;
  compaction: { reserveTokens?: number; keepRecentTokens?: number };
}

export type ToHost = { id: string } & (
  | { op: "open"; spec: ConversationSpec }
  | { op: "send"; message: UserMessage }
  | { op: "close" }
);

export type FromHost =
  { op: "ready" } | { op: "opened"; id: string; error?: string } | { op: "event"; id: string; event: HarnessEvent };
