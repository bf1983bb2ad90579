import type { IncomingHttpHeaders } from "node:http";
import type { Usage } from "#core/events.ts";
import type { WireName } from "#platform/config/blocks/providers.ts";

export interface Call {
  tool: string;
  input: Record<string, unknown>;
  id?: string;
}

export type Message =
  | { role: "user"; text: string }
  | { role: "assistant"; text: string; calls: Required<Call>[] }
  | { role: "tool"; text: string; callId: string };

/** A model request, the same whichever wire carried it. */
export interface ModelRequest {
  wire: WireName;
  model: string;
  system: string;
  tools: string[];
  messages: Message[];
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
  /** `performance.now()` on arrival. */
  at: number;
  /** Aborts if the caller hangs up. */
  signal: AbortSignal;
}

export interface Answer {
  thinking?: string;
  text?: string;
  /** In the record's vocabulary, or by the name of any tool that the request offers. */
  calls?: Call[];
  usage?: Partial<Usage>;
  /** Report that the answer stopped at the output limit. */
  atLimit?: boolean;
  /** The pause between streamed events. */
  pauseMs?: number;
  /** Drop the connection after this many events. */
  cutAfter?: number;
  /** Answer with this in place of a message. */
  error?: { status: number; message: string; headers?: Record<string, string> };
}

export type Script = (request: ModelRequest) => Answer | Promise<Answer>;

export interface Completion {
  model: string;
  thinking: string;
  text: string;
  calls: Required<Call>[];
  usage: Usage;
  atLimit?: boolean;
}

/** One wire, from the provider's side. */
export interface ScriptedWire {
  name: WireName;
  path: RegExp;
  keyOf(headers: IncomingHttpHeaders): string | undefined;
  /** Throws where a real provider would answer 400. */
  read(body: Record<string, unknown>): Pick<ModelRequest, "system" | "tools" | "messages">;
  events(completion: Completion): string[];
  whole(completion: Completion): unknown;
}

/** Text in the small pieces that a model streams. */
export function pieces(text: string): string[] {
  return text.match(/.{1,40}/gsu) ?? [];
}

export function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.flatMap((part: { text?: string }) => part.text ?? []).join("\n");
}
