// Turns a run's record into spans that follow OpenTelemetry's conventions for generative AI.

import { hash } from "node:crypto";
import type { Attributes } from "@opentelemetry/api";
import { sliceText } from "#core/cut.ts";
import { callKey, type EventType, ofType, type RunEvent, type Usage } from "#core/events.ts";
import type { Run } from "#platform/db/generated/client.ts";

export interface SpanData {
  id: string;
  parentId: string | undefined;
  name: string;
  /** True for a call to another service. */
  isClient?: boolean;
  start: Date;
  end: Date;
  attributes: Attributes;
  /** Prompts and outputs, which are exported only if an admin has asked for them. */
  content?: Attributes;
  /** A short code, never a message, because a message can quote a prompt. */
  error?: string;
}

export const SPAN_EVENTS: EventType[] = ["message", "model_call", "tool_call", "tool_result", "tool_refused"];

const MAX_TEXT = 16_000;

/** The conventions' names for providers that we call something else. */
const PROVIDER_NAMES = new Map(
  Object.entries({
    google: "gcp.gemini",
    vertex: "gcp.vertex_ai",
    bedrock: "aws.bedrock",
    azure: "azure.ai.openai",
    mistral: "mistral_ai",
    xai: "x_ai",
  }),
);

// Ids are derived and not random, so that a child joins its parent's trace on any node, and a retry repeats the same spans.
export const traceIdOf = (rootRunId: string): string => hash("sha256", rootRunId).slice(0, 32);
const spanIdOf = (...parts: (string | number)[]): string => hash("sha256", `span/${parts.join("/")}`).slice(0, 16);

const cut = (text: string): string =>
  text.length > MAX_TEXT ? `${sliceText(text, 0, MAX_TEXT).toWellFormed()}…` : text;
const textParts = (text: string): object[] => [{ type: "text", content: cut(text) }];

function modelAttributes(id: string): Attributes {
  const [provider = "", ...name] = id.split("/");
  return { "gen_ai.provider.name": PROVIDER_NAMES.get(provider) ?? provider, "gen_ai.request.model": name.join("/") };
}

/** The conventions count cached tokens as input too, while the record keeps them apart. */
function usageAttributes({ input, output, cacheRead, cacheWrite }: Usage): Attributes {
  return {
    "gen_ai.usage.input_tokens": input + cacheRead + cacheWrite,
    "gen_ai.usage.output_tokens": output,
    "gen_ai.usage.cache_read.input_tokens": cacheRead,
    "gen_ai.usage.cache_creation.input_tokens": cacheWrite,
  };
}

/** Tokens are only on the model calls' spans, so that a backend which adds up a trace counts them once. */
function runSpan(run: Run, events: readonly RunEvent[]): SpanData {
  const isWorkflow = run.kind === "workflow";
  const operation = isWorkflow ? "invoke_workflow" : "invoke_agent";
  const input = ofType(events, "message").map(({ text }) => ({ role: "user", parts: textParts(text) }));
  const output = run.reply && [{ role: "assistant", parts: textParts(run.reply), finish_reason: "stop" }];
  return {
    id: spanIdOf(run.id),
    parentId: run.parentId ? spanIdOf(run.parentId) : undefined,
    name: `${operation} ${run.agent}`,
    start: run.createdAt,
    end: run.endedAt ?? new Date(),
    error: run.status === "failed" ? "failed" : undefined,
    attributes: {
      "gen_ai.operation.name": operation,
      "gen_ai.agent.name": run.agent,
      "gen_ai.conversation.id": run.threadId,
      ...(!isWorkflow && { ...modelAttributes(run.model), "switchboard.harness": run.harness }),
      "user.id": run.requesterId,
      "switchboard.run.id": run.id,
      "switchboard.run.status": run.status,
      "switchboard.surface": run.surface,
      "switchboard.repo": run.repo ?? undefined,
    },
    content: {
      "gen_ai.input.messages": JSON.stringify(input),
      "gen_ai.output.messages": output ? JSON.stringify(output) : undefined,
      "switchboard.run.error": run.error ? cut(run.error) : undefined,
    },
  };
}

function modelSpan(run: Run, { seq, at, ms, model, status, usage, costUsd }: RunEvent<"model_call">): SpanData {
  const attributes = modelAttributes(model);
  return {
    id: spanIdOf(run.id, seq),
    parentId: spanIdOf(run.id),
    name: `chat ${attributes["gen_ai.request.model"]}`,
    isClient: true,
    start: new Date(Date.parse(at) - ms),
    end: new Date(at),
    error: status >= 200 && status < 300 ? undefined : String(status || "_OTHER"),
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.conversation.id": run.threadId,
      ...attributes,
      ...usageAttributes(usage),
      "switchboard.cost_usd": costUsd ?? undefined,
    },
  };
}

/** A tool's span includes any wait for approval. */
function toolSpans(run: Run, events: readonly RunEvent[]): SpanData[] {
  const results = new Map(ofType(events, "tool_result").map((event) => [callKey(event), event]));
  const refusals = new Map(ofType(events, "tool_refused").map((event) => [callKey(event), event]));
  return ofType(events, "tool_call").map((call) => {
    const result = results.get(callKey(call));
    const refusal = refusals.get(callKey(call));
    const output = result?.output ?? refusal?.reason;
    const failure = result ? result.isError && "tool_error" : refusal && "refused";
    return {
      id: spanIdOf(run.id, callKey(call)),
      parentId: call.within ? spanIdOf(run.id, callKey(call.within)) : spanIdOf(run.id),
      name: `execute_tool ${call.tool}`,
      start: new Date(call.at),
      end: new Date((result ?? refusal ?? call).at),
      error: result?.interrupted ? "interrupted" : failure || undefined,
      attributes: {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.tool,
        "gen_ai.tool.call.id": call.callId,
        "gen_ai.tool.type": "function",
        "switchboard.gate.decision": call.decision,
      },
      content: {
        "gen_ai.tool.call.arguments": cut(JSON.stringify(call.input ?? {})),
        "gen_ai.tool.call.result": output && cut(output),
      },
    };
  });
}

export function spansOf(run: Run, events: readonly RunEvent[]): SpanData[] {
  const modelSpans = ofType(events, "model_call").map((call) => modelSpan(run, call));
  return [runSpan(run, events), ...modelSpans, ...toolSpans(run, events)];
}
