// A small process that starts shells for the server, one for each message, and hands their pipes over.
import type { Socket } from "node:net";
import { startShell } from "./shell.ts";

/** A shell's pipes are sent in the order of their descriptors, and `started` follows them, even if it could not start. */
export type SpawnerMessage =
  | { type: "pipe" }
  | { type: "started"; pid?: number }
  | { type: "exited"; pid: number; code: number | null; signal: NodeJS.Signals | null };

const send = (message: SpawnerMessage, pipe?: Socket): unknown => process.send?.(message, pipe);

process.title = "switchboard-spawner";
process.on("message", () => {
  const shell = startShell().on("error", () => {});
  const { pid } = shell;
  if (pid) {
    // The shell writes nothing until it has a script, so no output is read here and lost.
    for (const pipe of shell.stdio) send({ type: "pipe" }, pipe as Socket);
    shell.once("exit", (code, signal) => send({ type: "exited", pid, code, signal }));
  }
  send({ type: "started", pid });
});
// bubblewrap dies with its parent, so this is what ends the sandboxes when the server is killed.
process.on("disconnect", () => process.exit());
