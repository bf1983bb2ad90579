import type { IncomingHttpHeaders } from "node:http";
import type { Usage } from "#core/events.ts";
import type { ApiFormatName } from "#platform/config/blocks/providers.ts";

export interface Call {
  tool: string;
  input: Record<string, unknown>;
  /** An empty id is left out of the response, as some local servers do. */
  id?: string;
}

export type Message =
  | { role: "user"; text: string }
  | { role: "assistant"; text: string; calls: Required<Call>[] }
  | { role: "tool"; text: string; callId: string };

/** A model request, in a form that is the same for every API format. */
export interface ModelRequest {
  wire: ApiFormatName;
  model: string;
  system: string;
  tools: string[];
  messages: Message[];
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
  /** The value of `performance.now()` when the request arrived. */
  at: number;
  /** Aborts if the client disconnects. */
  signal: AbortSignal;
}

/** A request before its API format has read it. */
export type Received = Pick<ModelRequest, "model" | "headers" | "body">;

export interface ScriptedResponse {
  thinking?: string;
  text?: string;
  /** Each call names a tool as the run's record does, or names any tool that the request offers. */
  calls?: Call[];
  usage?: Partial<Usage>;
  /** Reports that the response stopped at the output token limit. */
  atLimit?: boolean;
  /** How many characters each streamed chunk holds. Real models send about 4. */
  chunkLength?: number;
  /** The pause between streamed events. With 0, each is still sent in a write of its own. */
  pauseMs?: number;
  /** Falls silent once, after this many events. */
  stall?: { after: number; ms: number };
  /** Drops the connection after this many events. */
  cutAfter?: number;
  /** Responds with this error. With `afterEvents`, it arrives in a stream of status 200, after that many events. */
  error?: { status: number; message: string; headers?: Record<string, string>; afterEvents?: number };
}

export type Script = (request: ModelRequest) => ScriptedResponse | Promise<ScriptedResponse>;

export interface Completion {
  request: Received;
  model: string;
  thinking: string;
  text: string;
  calls: Required<Call>[];
  usage: Usage;
  atLimit?: boolean;
  chunkLength?: number;
}

/** The provider's side of one API format. */
export interface ScriptedApi {
  name: ApiFormatName;
  path: RegExp;
  keyOf(headers: IncomingHttpHeaders): string | undefined;
  /** Parses a request body. Throws where a real provider would return 400. */
  read(request: Received): Pick<ModelRequest, "system" | "tools" | "messages">;
  events(completion: Completion): string[];
  whole(completion: Completion): unknown;
}

/** The JSON Schema keywords that providers refuse at the top level of a tool's schema. */
export const COMBINED_SCHEMAS: readonly string[] = ["anyOf", "oneOf", "allOf"];

/** Splits text into small chunks, as a model streams it. */
export function splitIntoChunks(text: string, length = 40): string[] {
  return text.match(new RegExp(`.{1,${length}}`, "gsu")) ?? [];
}

export function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.flatMap((part: { text?: string }) => part.text ?? []).join("\n");
}
