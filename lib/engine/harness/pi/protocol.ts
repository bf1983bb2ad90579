import type { ConversationSpec, HarnessEvent, UserMessage } from "../contract.ts";

/** The name under which pi knows the model proxy. pi keeps thinking signatures only while this stays the same. */
export const PROVIDER = "switchboard";

export interface HostOptions {
  server: string;
  compaction: { reserveTokens?: number; keepRecentTokens?: number };
}

export type ToHost =
  | { op: "ping" }
  | { op: "open"; id: string; spec: ConversationSpec }
  | { op: "send"; id: string; message: UserMessage }
  | { op: "close"; id: string };

export type FromHost =
  | { op: "ready"; version: string }
  | { op: "pong" }
  | { op: "opened"; id: string; error?: string }
  | { op: "event"; id: string; event: HarnessEvent };
