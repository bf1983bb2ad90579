/** The sandbox's one way out: this port, inside it, leads to the socket. */
export const PROXY_PORT = 3128;
export const PROXY_SOCKET = "/run/switchboard/proxy.sock";

export interface ExecRequest {
  argv: string[];
  cwd?: string;
  env?: Record<string, string>;
  stdin?: string;
  timeoutMs: number;
  /** Output past this is left out of the answer, and kept whole in a file. */
  maxBytes: number;
}

export interface ExecResult {
  /** Stdout and stderr as they came. When cut, only the start. */
  output: string;
  cut?: { tail: string; totalBytes: number; savedAt: string; savedBytes: number };
  exitCode: number | null;
  timedOut: boolean;
}

export type ReadResult =
  { kind: "folder"; names: string[] } | { kind: "file"; base64: string } | { kind: "large"; size: number };

/** What the exec server does, by name: its input and its result. */
export interface Operations {
  exec: [ExecRequest, ExecResult];
  read: [{ path: string; maxBytes: number }, ReadResult];
  /** `modeOf` names a file whose permissions the new one takes. */
  write: [{ path: string; base64: string; modeOf?: string }, null];
  remove: [{ path: string }, null];
}

export type Request =
  | { [Name in keyof Operations]: { id: number; name: Name; input: Operations[Name][0] } }[keyof Operations]
  | { id: number; name: "abort" };

export type Reply = { id: number; result: unknown } | { id: number; error: string; code?: string };
