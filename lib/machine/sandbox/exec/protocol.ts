/** The sandbox's one way out: this port, inside it, leads to the socket. */
export const PROXY_PORT = 3128;
export const PROXY_SOCKET = "/run/switchboard/proxy.sock";

/** The name of the variable that holds, as JSON, those that every command gets. */
export const COMMAND_VARIABLES = "COMMAND_VARIABLES";

export interface Program {
  argv: string[];
  cwd?: string;
  env?: Record<string, string>;
}

export interface ExecRequest extends Program {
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
  /** The signal that ended it, if one did. */
  killedBy?: string;
  timedOut: boolean;
}

export interface Exit {
  exitCode: number | null;
  /** The last of what it wrote there. */
  stderr: string;
}

export type ReadResult =
  { kind: "folder"; names: string[] } | { kind: "file"; base64: string } | { kind: "large"; size: number };

/** What the exec server does, by name: its input and its result. */
export interface Operations {
  exec: [ExecRequest, ExecResult];
  /** A long-lived process. Its stdin and stdout travel as `data` messages with the call's id. */
  spawn: [Program, Exit];
  read: [{ path: string; maxBytes: number }, ReadResult];
  /** `modeOf` names a file whose permissions the new one takes. */
  write: [{ path: string; base64: string; modeOf?: string }, null];
  remove: [{ path: string }, null];
  /** Where each path leads once links are followed, whether or not its end exists. */
  resolve: [{ paths: string[] }, string[]];
}

export type Call = {
  [Name in keyof Operations]: { id: number; name: Name; input: Operations[Name][0] };
}[keyof Operations];

/** For a call that is under way. `data` with no bytes ends the process's stdin. */
export type Control = { name: "abort" } | { name: "data"; base64?: string };

export type Request = Call | ({ id: number } & Control);

export type Reply =
  { id: number; result: unknown } | { id: number; error: string; code?: string } | { id: number; data: string };
