// The server runs git and every sandbox through a shell that waits for its script, so that the shell can start early.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { EventEmitter } from "node:events";
import type { Duplex } from "node:stream";

/** A shell that the server or the spawner started. Like a child process, it emits `exit` and `close`. */
export type Shell = EventEmitter &
  Pick<ChildProcessWithoutNullStreams, "pid" | "stdin" | "stdout" | "stderr" | "stdio" | "kill" | "killed">;

/** The script may use this descriptor as it likes. Its other end is the shell's `stdio[3]`. */
export const EXTRA_DESCRIPTOR = 3;
const SCRIPT_DESCRIPTOR = 4;
export const PIPE_COUNT = 5;

const READ_SCRIPT = `script=$(command -p cat <&${SCRIPT_DESCRIPTOR}) && exec ${SCRIPT_DESCRIPTOR}<&- && eval "$script"`;

/** Starts a shell with no variables. `ipc` gives it Node's channel for messages, for the program that replaces it. */
export function startShell({ ipc = false } = {}): ChildProcessWithoutNullStreams {
  return spawn("/bin/sh", ["-c", READ_SCRIPT, "sh"], {
    cwd: "/",
    env: {} as NodeJS.ProcessEnv,
    stdio: [...Array<"pipe">(PIPE_COUNT).fill("pipe"), ...(ipc ? (["ipc"] as const) : [])],
    // The script gets its own process group to kill, and no terminal on which ssh could wait for a password. Ctrl-C then
    // reaches the server alone, which hands its runs over.
    detached: true,
  }) as ChildProcessWithoutNullStreams;
}

/** Runs a script in the shell that `open` returns. */
export function runScript<Started extends Shell>(script: string, open: () => Started): Started {
  if (script.includes("\0")) throw new TypeError("A command cannot contain a null character.");
  const shell = open();
  // If the shell has died, its exit reports that.
  (shell.stdio[SCRIPT_DESCRIPTOR] as Duplex).on("error", () => {}).end(script);
  return shell;
}
