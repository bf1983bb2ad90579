/** The sandbox's only network access. This port inside the sandbox is relayed to the server's proxy socket. */
export const PROXY_PORT = 3128;
export const PROXY_SOCKET = "/run/switchboard/proxy.sock";

/** The name of the variable that holds every command's environment, as JSON. */
export const COMMAND_VARIABLES = "COMMAND_VARIABLES";

export interface Program {
  argv: string[];
  cwd?: string;
  env?: Record<string, string>;
}

export interface ExecRequest extends Program {
  stdin?: string;
  timeoutMs: number;
  /** Output beyond this size is left out of the result and saved to a file. */
  maxBytes: number;
  /** While the command runs, send the end of its output now and then, as `data` messages. */
  showsProgress?: boolean;
}

export interface ExecResult {
  /** Stdout and stderr, interleaved. If the output was cut, this is only its start. */
  output: string;
  cut?: { tail: string; totalBytes: number; savedAt: string; savedBytes: number };
  exitCode: number | null;
  /** The signal that killed the command, if any. */
  killedBy?: string;
  timedOut: boolean;
}

export interface Exit {
  exitCode: number | null;
  /** The end of the process's stderr. */
  stderr: string;
}

export type ReadResult =
  { kind: "folder"; names: string[] } | { kind: "file"; base64: string } | { kind: "large"; size: number };

/** The exec server's operations, each with its input and result types. */
export interface Operations {
  exec: [ExecRequest, ExecResult];
  /** A long-lived process. Its stdin and stdout travel as `data` messages with the call's id. */
  spawn: [Program, Exit];
  read: [{ path: string; maxBytes: number }, ReadResult];
  /** `modeOf` names a file whose permissions the new one takes. */
  write: [{ path: string; base64: string; modeOf?: string }, null];
  /** Connects a port in the sandbox to the server, which knows the connection by the ticket. */
  dial: [{ port: number; ticket: string }, null];
  remove: [{ path: string }, null];
  /** Resolves the links in each path, even if the target does not exist. */
  resolve: [{ paths: string[] }, string[]];
}

export type Call = {
  [Name in keyof Operations]: { id: number; name: Name; input: Operations[Name][0] };
}[keyof Operations];

/** A message for a call in progress. `data` with no bytes closes the process's stdin. */
export type Control = { name: "abort" } | { name: "data"; base64?: string };

export type Request = Call | ({ id: number } & Control);

export type Reply =
  { id: number; result: unknown } | { id: number; error: string; code?: string } | { id: number; data: string };
