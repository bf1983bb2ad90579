import type { Effort } from "#core/constants.ts";
import type { CallRef, Delta, HostFacts } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import type { Image, ToolResult, ToolSpec } from "#core/tool.ts";
import type { ToolCall } from "#engine/gate/policy.ts";
import type { ModelCard } from "#engine/models/model.ts";
import type { Entry } from "#platform/record/append.ts";

export interface UserMessage {
  id: string;
  text: string;
  images: Image[];
  /** What the harness's own terminal UI, which shows it already, knows it by. */
  shownAs?: string;
}

export interface FinishedCall extends ToolCall {
  callId: string;
  output: string;
  isError: boolean;
}

/** A piece of a conversation as the record tells it, whichever harness it was on. A step's `id` is its `step`. */
export type Turn =
  ({ role: "user" } & UserMessage) | { role: "assistant"; id: string; text: string; calls: FinishedCall[] };

export type HarnessEvent =
  | ({ type: "delta" } & Delta)
  | { type: "text" | "thinking"; step: string; text: string; within?: CallRef }
  /** A step's text stopped short, and the model's next step will see that text. */
  | { type: "text_cut"; step: string; within?: CallRef }
  /** The model is about to see this message. */
  | { type: "delivered"; id: string }
  /** A step is under way. This must come after the messages that it saw, and before its calls. */
  | { type: "step"; step: string }
  /** The transcript grew. A step's entries come only once it is whole, results included. */
  | { type: "entries"; entries: Entry[] }
  /** A call failed, in the harness's own words for it. It may never have reached the gate. */
  | ({ type: "call_failed"; reason: string; within?: CallRef } & ToolCall & CallRef)
  /** A subagent has a conversation of its own, which its relayed calls name. */
  | ({ type: "subagent_started"; conversation: string } & CallRef)
  | ({ type: "subagent_ended"; output: string; isError: boolean } & CallRef)
  | { type: "compaction"; summary: string; format?: string }
  | { type: "retry"; attempt: number; delayMs: number; error: string }
  | { type: "note"; text: string }
  /** The harness has nothing more to do with what it has been sent so far. */
  | { type: "idle"; error?: string }
  /** The harness did something that must never happen. The run fails. */
  | { type: "broken"; error: string }
  /** The host is gone, and `alone` if it carried no other conversation. This comes from `Hosts`, not from an adapter. */
  | { type: "lost"; alone: boolean };

/** A scope's settings for one harness, by dotted key, such as `compaction.buffer`. */
export type HarnessSettings = Record<string, unknown>;

export interface ConversationSpec {
  bearer: string;
  /** The same for every run that continues this conversation. */
  history: string;
  model: ModelCard;
  effort: Effort | null;
  /** Added to the harness's own system prompt. */
  instructions: string;
  /** Whether to offer the harness's own file and shell tools. */
  workspace: boolean;
  /** More tools to offer. */
  tools: ToolSpec[];
  entries: Entry[];
}

export interface Conversation {
  facts: HostFacts;
  /** Starts a turn, or joins the one that is running after its current tool calls. */
  send(message: UserMessage): Promise<void>;
  /** Interrupts whatever it is doing, and frees it. No event follows. */
  close(): Promise<void>;
}

/** One warm process that carries many conversations. */
export interface Host {
  pid: number;
  /** The harness's own. */
  version: string;
  /** Settles if the host's event loop still turns. */
  ping(): Promise<unknown>;
  /** Rejects if the host dies first. */
  open(spec: ConversationSpec, onEvent: (event: HarnessEvent) => void): Promise<Conversation>;
  exited: Promise<void>;
  stop(): void;
}

export interface Harness {
  hasSubagents?: boolean;
  /**
   * Set by a version that cannot read the transcripts of its harness's usual one. It is the first field of each of its
   * entries, and is on its compactions.
   */
  format?: string;
  /** Rejects unless the host is up and its relay has loaded. */
  startHost(services: Services, settings: HarnessSettings): Promise<Host>;
  /** One of its own calls in the record's vocabulary. A tool that is not its own passes unchanged. */
  toCall(call: ToolCall): ToolCall;
  /** A result in the form that its tool's description promises the model. */
  present?(result: ToolResult): ToolResult;
  /** Whether an entry is a step that came to its proper end with no calls. */
  isAnswer(entry: Entry): boolean;
  /** Its own transcript for turns that it has none of. */
  toEntries(turns: readonly Turn[], model: ModelCard): Entry[];
}
