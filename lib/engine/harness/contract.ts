import type { Effort } from "#core/constants.ts";
import type { CallRef, Delta, HostFacts } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import type { Image, ToolResult, ToolSpec } from "#core/tool.ts";
import type { ToolCall } from "#engine/gate/policy.ts";
import type { ModelCard } from "#engine/models/model.ts";
import type { HostSurroundings } from "#machine/sandbox/host.ts";
import type { Entry } from "#platform/record/append.ts";

/** What it takes to start a host. `config` is optional because a host in a person's terminal has none. */
export type HostServices = HostSurroundings & Partial<Pick<Services, "config">>;

export interface UserMessage {
  id: string;
  text: string;
  images: Image[];
  /** The start of `text` that its author did not write, such as memories. A blank line follows it. */
  background?: string;
  /** The message's id in the harness's terminal UI, if that UI already shows it. */
  shownAs?: string;
}

export interface FinishedCall extends ToolCall {
  callId: string;
  output: string;
  isError: boolean;
}

/** One turn of a conversation as the record stores it, for any harness. An assistant turn's `id` is its step's id. */
export type Turn =
  ({ role: "user" } & UserMessage) | { role: "assistant"; id: string; text: string; calls: FinishedCall[] };

export type HarnessEvent =
  | ({ type: "delta" } & Delta)
  | { type: "text" | "thinking"; step: string; text: string; within?: CallRef }
  /** A step's text was cut off. The model will see the partial text in its next step. */
  | { type: "text_cut"; step: string; within?: CallRef }
  /** The model is about to see this message. */
  | { type: "delivered"; id: string }
  /** A step has started. This must be emitted after the messages that the step saw, and before its calls. */
  | { type: "step"; step: string }
  /** The transcript grew. A step's entries are emitted only once the step is complete, including its results. */
  | { type: "entries"; entries: Entry[] }
  /** A call failed, possibly before it reached the gate. The call uses the harness's own tool and field names. */
  | ({ type: "call_failed"; reason: string; within?: CallRef } & ToolCall & CallRef)
  /** A subagent started. Its relayed calls carry the id in `conversation`. */
  | ({ type: "subagent_started"; conversation: string } & CallRef)
  | ({ type: "subagent_ended"; output: string; isError: boolean } & CallRef)
  | { type: "compaction"; summary: string; format?: string }
  | { type: "retry"; attempt: number; delayMs: number; error: string }
  | { type: "note"; text: string }
  /** The harness has finished with every message that it has been sent so far. */
  | { type: "idle"; error?: string }
  /** The harness did something that must never happen. The run fails. */
  | { type: "broken"; error: string }
  /** The host died. `alone` is true if it had no other conversation. `Hosts` emits this event; adapters never do. */
  | { type: "lost"; alone: boolean };

/** A scope's settings for one harness, by dotted key, such as `compaction.buffer`. */
export type HarnessSettings = Record<string, unknown>;

export interface ConversationSpec {
  bearer: string;
  /** An id that is shared by every run that continues this conversation. */
  history: string;
  model: ModelCard;
  effort: Effort | null;
  /** Added to the harness's own system prompt. */
  instructions: string;
  /** Takes the place of `instructions` for a subagent that the harness starts itself. */
  subagentInstructions: string;
  /** The longest that a command may run, for the shell tool's description. */
  maxCommandMinutes: number;
  /** Whether to offer the harness's own file and shell tools. */
  workspace: boolean;
  /** Additional tools to offer. */
  tools: ToolSpec[];
  entries: Entry[];
}

export interface Conversation {
  facts: HostFacts;
  /** Starts a turn, or adds the message to the running turn after its current tool calls. */
  send(message: UserMessage): Promise<void>;
  /** Interrupts the conversation and frees its resources. No events follow. */
  close(): Promise<void>;
}

/** A long-lived harness process that serves many conversations. */
export interface Host {
  pid: number;
  /** The harness's version. */
  version: string;
  /** Settles if the host's event loop is still responsive. */
  ping(): Promise<unknown>;
  /** Rejects if the host dies first. */
  open(spec: ConversationSpec, onEvent: (event: HarnessEvent) => void): Promise<Conversation>;
  exited: Promise<void>;
  stop(): void;
}

export interface Harness {
  hasSubagents?: boolean;
  /**
   * Names the transcript format of a harness version that cannot read the default version's transcripts. It is stored
   * as the first field of each entry, and on each compaction.
   */
  format?: string;
  /** Rejects unless the host is up and its relay has loaded. */
  startHost(services: HostServices, settings: HarnessSettings): Promise<Host>;
  /** Translates a call to the record's tool and field names. Calls to tools that are not built in are unchanged. */
  toCall(call: ToolCall): ToolCall;
  /** Formats a result as the harness's tool description promises the model. */
  formatResult?(result: ToolResult): ToolResult;
  /** Returns whether an entry is a step that ended normally and made no tool calls. */
  isAnswer(entry: Entry): boolean;
  /** Builds transcript entries for turns that this harness has no transcript of. */
  toEntries(turns: readonly Turn[], model: ModelCard): Entry[];
}
