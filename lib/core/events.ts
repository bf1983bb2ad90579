import type { EndStatus, Mode } from "./constants.ts";
import type { RunResult } from "./delivery.ts";
import type { CheckResult, Findings } from "./evidence.ts";
import type { Preview, StoredFile } from "./shown.ts";
import type { WaitKind } from "./waiting.ts";

/** Providers repeat call ids, so a call is known by its step too. A step is one message from the model. */
export interface CallRef {
  step: string;
  callId: string;
}

export function callKey({ step, callId }: CallRef): string {
  return `${step}/${callId}`;
}

export type Decision = "allow" | "ask" | "escalate" | "refuse";

/** Whether a call with this decision waits for a person. */
export const needsApproval = (decision: Decision): boolean => decision === "ask" || decision === "escalate";

export interface Usage {
  /** Input that was neither read from nor written to the provider's cache. */
  input: number;
  /** Reasoning included. */
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** What the spending limits count for a call whose cost is unknown, or known only in part. */
export interface Estimate {
  usd: number;
  /** Which price was used: the model's own, its provider's highest, or a fixed rate if the provider lists none. */
  price: "own" | "highest" | "tokens";
}

export interface HostFacts {
  pid: number;
  port?: number;
  conversation: string;
}

export interface AttachmentRef {
  id: string;
  name: string;
  mime: string;
  /** The stored image has been decoded and scaled. Release 0.1.0 stored images as they were sent. */
  prepared?: true;
}

export interface ToolDetails {
  exitCode?: number | null;
  /** A unified diff of what an edit or write changed. */
  diff?: string;
  /** The output's first `lines` lines are a file's, from line `startLine`. */
  startLine?: number;
  lines?: number;
  /** The file that the call shared, or the images that it showed the model. */
  files?: StoredFile[];
  preview?: Preview;
  /** How much of the call's time went on a child run's wait for a person. */
  idleMs?: number;
}

/** What differs between two states of a checkout, in short. */
export interface ChangeSummary {
  files: number;
  added: number;
  removed: number;
  /** The first few paths. */
  paths: string[];
  /** Left out if it is long, or if the call's result has it. */
  diff?: string;
}

/** On a subagent's events, `within` is the tool call that started the subagent. */
interface Nested {
  within?: CallRef;
}

/** Every kind of event in a run's record. A folder with a kind of its own adds it to this interface. */
export interface EventData {
  /** The request, a follow-up, or (with no author) a message from the server. It is queued until `delivered`. */
  message: {
    id: string;
    author?: string;
    text: string;
    context?: string;
    /** The agent and repo that a follow-up asked for. They are used if the message goes on to start a run. */
    agent?: string;
    repo?: string;
    attachments?: AttachmentRef[];
    /** Set on a reminder that follows the model's answer. The run's reply starts with that answer. */
    earlierAnswer?: string;
  };
  /** `preface` is what features put before the message. */
  delivered: { id: string; preface?: string };
  started: { attempt: number; facts: HostFacts };
  workspace: { ms: number; head: string };
  thinking: Nested & { step: string; text: string };
  text: Nested & { step: string; text: string };
  /** This step's text stopped short, as at the model's output limit. The next step's text continues it. */
  text_cut: Nested & { step: string };
  /** Written before a call is sent, and again with the same `id` for each fallback. `estimate` covers the input. */
  model_call_started: { id: string; model: string; estimate?: Estimate };
  model_call: {
    /** The id of the matching `model_call_started`. Records from 0.1.0 have no such event, and no id. */
    id?: string;
    model: string;
    status: number;
    ms: number;
    usage: Usage;
    costUsd: number | null;
    partial?: boolean;
    estimate?: Estimate;
  };
  /** `changesNoFiles` marks a shell command that plainly only reads, and a call to an MCP server outside the sandbox. */
  tool_call: Nested &
    CallRef & { tool: string; input: unknown; decision: Decision; rule: string; changesNoFiles?: true };
  tool_result: CallRef & {
    tool: string;
    output: string;
    isError: boolean;
    ms: number;
    details?: ToolDetails;
    interrupted?: boolean;
  };
  /**
   * The gate refused the call, so it has no result, or the sandbox blocked part of it. `host` is a blocked address that
   * a person could allow, and `secrets` are the fingerprints of what the push scan found.
   */
  tool_refused: CallRef & { tool: string; rule: string; reason: string; host?: string; secrets?: string[] };
  /** Without a `kind`, it is a held call. An `escalated` one can be allowed only by someone other than the requester. */
  approval_requested: CallRef & { approval: string; reason: string; escalated?: boolean; kind?: WaitKind };
  approval_decided: CallRef & {
    approval: string;
    status: "allowed" | "denied" | "expired";
    by?: string;
    forThread?: boolean;
    /** The answer to a question, or the comments on a plan. */
    answer?: string;
  };
  /** The run passed its request to another agent, which takes it up in `run` once this one has ended. */
  handed_over: { agent: string; repo: string | null; run: string };
  /** Written once the files after a call are saved, if it changed them or HEAD. `root` is another repo's folder. */
  files_changed: CallRef & ChangeSummary & { root?: string };
  /** A fork's thread began at this call of another run. `effects` are what that run did outside after it. */
  forked: { run: string; call: number; effects: string[] };
  /** A held call is about to run. Written first, so that a restart never runs it again. */
  call_released: CallRef;
  /** The summary leaves out the newest turns, about `keptTokens` of them, which the model still sees whole. */
  compaction: { summary: string; keptTokens?: number; format?: string };
  retry: { attempt: number; delayMs: number; error: string };
  mode_changed: { mode: Mode; by: string };
  stop_requested: { mode: "soft" | "hard"; by: string };
  /** A note that is a `warning` is also shown beside the run's reply, on every surface. */
  note: {
    text: string;
    warning?: boolean;
    /** A later note on the same topic replaces this warning. */
    topic?: "checkpoint" | `push:${string}`;
    /** What a post on a forge says in place of this warning. */
    publicText?: string;
    cause?: "server_lost";
  };
  /** One of the repo's services, with the end of its log. */
  service: { name: string; status: "ready" | "failed" | "stopped"; log: string };
  /** The model's whole plan, each time that it changes. */
  checklist: { items: { text: string; status: "pending" | "doing" | "done" }[] };
  /** Without `repo`, it is in the run's own repo. */
  pull_request: { number: number; url: string; repo?: string };
  /** The server examined a pushed commit. Each check has the end of its output. */
  examined: Omit<Findings, "checks"> & { checks: (CheckResult & { output: string })[] };
  /** Failed checks went back to the model, for the `count`th time. */
  checks_returned: { count: number };
  ended: { status: EndStatus; reply?: string; error?: string } & Partial<RunResult>;
}

export type EventType = keyof EventData;
export type NewEvent<Type extends EventType = EventType> = { [T in Type]: { type: T } & EventData[T] }[Type];
export type RunEvent<Type extends EventType = EventType> = NewEvent<Type> & { seq: number; at: string };

export const note = (text: string): NewEvent<"note"> => ({ type: "note", text });

/** The event for something that the person must know about the result, even if they never open the run's page. */
export const warning = (text: string): NewEvent<"note"> => ({ type: "note", text, warning: true });

/** A warning that may also be posted on a forge, either as it is or as `publicText`. */
export function publicWarning(text: string, publicText: string = text): NewEvent<"note"> {
  return { ...warning(text), publicText };
}

export function ofType<Type extends EventType>(events: readonly RunEvent[], type: Type): RunEvent<Type>[] {
  return events.filter((event) => event.type === type) as unknown as RunEvent<Type>[];
}

/** A piece of streamed model output. It is shown live and never stored, as a `text` or `thinking` event follows. */
export interface Delta {
  step: string;
  kind: "text" | "thinking";
  text: string;
}
