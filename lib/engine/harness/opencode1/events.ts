export interface Failure {
  name: string;
  data?: { message?: string };
}

export interface MessageInfo {
  id: string;
  sessionID: string;
  role: "user" | "assistant";
  /** On a step: the newest user message that the model was sent. */
  parentID?: string;
  /** True on the step that writes a compaction's summary. */
  summary?: unknown;
  /** On a user message: the agent that should respond. */
  agent?: string;
  model?: { variant?: string };
  finish?: string;
  error?: Failure;
  time: { created: number; completed?: number };
}

interface TextPart {
  type: "text" | "reasoning";
  text: string;
  time?: { end?: number };
}

export interface ToolPart {
  type: "tool";
  tool: string;
  callID: string;
  state: {
    status: "pending" | "running" | "completed" | "error";
    input: Record<string, unknown>;
    output?: string;
    error?: string;
    metadata?: { sessionId?: string };
  };
}

/** `tail_start_id` is the first of the earlier messages that the model still sees. */
interface CompactionPart {
  type: "compaction";
  tail_start_id?: string;
}

export type Part = { id: string; messageID: string } & (TextPart | ToolPart | CompactionPart | { type: "file" });

export interface Message {
  info: MessageInfo;
  parts: Part[];
}

interface Payloads {
  "message.updated": { info: MessageInfo };
  "message.part.updated": { part: Part };
  "message.part.delta": { messageID: string; partID: string; delta: string };
  "session.status": {
    status: { type: "busy" | "idle" } | { type: "retry"; attempt: number; next: number; message: string };
  };
  "session.error": { error?: Failure };
  "session.compacted": object;
  "session.deleted": object;
  "permission.asked": { id: string; permission: string };
}

export type OpenCode1Event = {
  [Type in keyof Payloads]: { type: Type; properties: Payloads[Type] & { sessionID: string } };
}[keyof Payloads];

/** Event types that we handle, or that add nothing to the record. Any other type is recorded as a note. */
export const KNOWN_EVENTS: RegExp =
  /^(permission\.replied|message\.(updated|part\.(updated|delta))|session\.(created|updated|deleted|diff|idle|status|error|compacted))$/;
