// The part of OpenCode 1's plugin API that we use.
import type { Message, MessageInfo, OpenCode1Event, Part } from "../events.ts";

export interface PluginInput {
  directory: string;
  client: {
    session: {
      get(request: {
        path: { id: string };
      }): Promise<{ data?: { parentID?: string; metadata?: Record<string, unknown> } }>;
      messages(request: { path: { id: string } }): Promise<{ data?: Message[] }>;
      /** Resolves once the session has stopped again. */
      prompt(request: { path: { id: string }; body: object }): Promise<unknown>;
    };
  };
}

export interface Call {
  sessionID: string;
  messageID: string;
  callID: string;
  abort?: AbortSignal;
}

export interface Definition {
  description: string;
  parameters?: unknown;
  jsonSchema?: Record<string, unknown>;
}

export interface TaskResult {
  output: string;
  metadata: { sessionId: string };
}

type Hook<Input, Output> = (input: Input, output: Output) => Promise<void>;
type InSession = Pick<Call, "sessionID">;

export interface Hooks {
  config(config: { agent?: object }): Promise<void>;
  event(input: { event: OpenCode1Event }): Promise<void>;
  tool: Record<string, { description: string; args: object; execute(input: unknown, call: Call): Promise<object> }>;
  "tool.definition": Hook<{ toolID: string }, Definition>;
  "tool.execute.before": Hook<Omit<Call, "messageID"> & { tool: string }, { args: Record<string, unknown> }>;
  "tool.execute.after": Hook<{ tool: string }, TaskResult>;
  "chat.message": Hook<InSession, { message: MessageInfo; parts: Part[] }>;
  "chat.headers": Hook<InSession, { headers: Record<string, string> }>;
  "chat.params": Hook<InSession, { maxOutputTokens?: number; options: Record<string, unknown> }>;
  "experimental.chat.system.transform": Hook<InSession, { system: string[] }>;
  "experimental.chat.messages.transform": Hook<object, { messages: Message[] }>;
}
