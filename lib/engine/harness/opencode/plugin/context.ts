// The part of OpenCode's plugin API that we use. The published types describe a later version than the one we run.

export interface Call {
  id: string;
  sessionID: string;
  messageID: string;
  signal?: AbortSignal;
}

export interface ToolDefinition {
  output?: unknown;
  execute(input: unknown, call: Call): Promise<{ content: unknown; metadata?: { sessionID?: string } }>;
}

export interface ToolEditor {
  list(): { id: string }[];
  add(tool: ToolDefinition & { name: string; description: string; input: object; options: object }): void;
  update(id: string, change: (tool: ToolDefinition) => void): void;
  remove(id: string): void;
}

export interface SessionMessage {
  id: string;
  type: string;
  content?: { type: string; text?: string }[];
  finish?: string;
  error?: unknown;
}

export interface ModelContext {
  sessionID: string;
  agent?: string;
  system: { type: "text"; text: string }[];
  tools: Record<string, { description: string; input: Record<string, unknown> }>;
}

interface SessionHooks {
  context: ModelContext;
  compaction: ModelContext;
  "http.request": { sessionID: string; request: Request };
}

export interface PluginContext<Options> {
  options: Options;
  tool: {
    transform(change: (tools: ToolEditor) => void): Promise<unknown>;
    reload(): Promise<void>;
    hook(
      name: "execute.before",
      hook: (call: Call & { tool: string; input: unknown }) => Promise<void>,
    ): Promise<unknown>;
  };
  provider: {
    transform(
      change: (providers: { add(provider: { info: object; models: object[] }): void }) => void,
    ): Promise<unknown>;
    reload(): Promise<void>;
  };
  session: {
    get(input: { sessionID: string }): Promise<{ parentID?: string; metadata?: Record<string, unknown> }>;
    /** Returns the messages that the session's model is sent. */
    context(input: { sessionID: string }): Promise<SessionMessage[]>;
    hook<Name extends keyof SessionHooks>(
      name: Name,
      hook: (event: SessionHooks[Name]) => Promise<void>,
    ): Promise<unknown>;
  };
  rpc: { register(definition: object, handlers: Record<string, (input: never) => Promise<unknown>>): Promise<unknown> };
}
