// A small process that starts shells for the server, one for each message, and hands their pipes over.
import type { Socket } from "node:net";
import { writeLine } from "#core/json-lines.ts";
import { startShell } from "./shell.ts";

/** A shell's pipes are sent in the order of their descriptors, and `started` follows them, even if it could not start. */
export type SpawnerMessage = { type: "pipe" } | { type: "started"; pid?: number };

/** An exit is reported as a line on stdout. As a message, it would wait behind the pipes that are being handed over. */
export interface ShellExit {
  pid: number;
  code: number | null;
  signal: NodeJS.Signals | null;
}

const send = (message: SpawnerMessage, pipe?: Socket): unknown => process.send?.(message, pipe);

function handOverShell(): number | undefined {
  const shell = startShell().on("error", () => {});
  const { pid } = shell;
  if (!pid) return undefined;
  // The shell writes nothing until it has a script, so no output is read here and lost.
  for (const pipe of shell.stdio) send({ type: "pipe" }, pipe as Socket);
  shell.once("exit", (code, signal) => writeLine(process.stdout, { pid, code, signal } satisfies ShellExit));
  return pid;
}

process.title = "switchboard-spawner";
process.on("message", () => {
  let pid: number | undefined;
  try {
    pid = handOverShell();
  } catch {
    // The system is out of memory. The server then tries to start its own shell, and reports that failure.
  }
  send({ type: "started", pid });
});
// bubblewrap dies with its parent, so this is what ends the sandboxes when the server is killed.
process.on("disconnect", () => process.exit());
process.stdout.on("error", () => process.exit());
