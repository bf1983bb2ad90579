// Forking a process as large as the server stalls it for over 10 ms, and every run begins with a git command. So one
// shell is started ahead of time, and waits for its script.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";

/** The next spare is started once commands have paused for this long, so that it delays no start or first step. */
const QUIET_MS = 1000;

let spare: ChildProcessWithoutNullStreams | undefined;
let replacing: NodeJS.Timeout | undefined;

function startShell(): ChildProcessWithoutNullStreams {
  return spawn("/bin/sh", ["-c", 'script=$(cat <&4) && exec 4<&- && eval "$script"', "git"], {
    cwd: "/",
    stdio: ["pipe", "pipe", "pipe", "pipe", "pipe"],
    // This gives the script its own process group to kill, and no terminal on which ssh could wait for a password.
    detached: true,
  });
}

/** The process and its pipes, each of which keeps Node running unless it is unreferenced. */
const handlesOf = (shell: ChildProcessWithoutNullStreams): Pick<Socket, "ref" | "unref">[] =>
  [shell, ...shell.stdio] as Socket[];

function replaceSpare(): void {
  const shell = startShell();
  const forget = (): void => {
    if (spare === shell) spare = undefined;
  };
  shell.on("error", forget).on("exit", forget);
  if (!shell.pid) return;
  for (const handle of handlesOf(shell)) handle.unref();
  spare = shell;
}

/** Runs a script in a shell whose descriptor 3 is a pipe to this process. */
export function runScript(script: string): ChildProcessWithoutNullStreams {
  if (script.includes("\0")) throw new TypeError("A command cannot contain a null character.");
  const shell = spare ?? startShell();
  spare = undefined;
  clearTimeout(replacing);
  replacing = setTimeout(replaceSpare, QUIET_MS).unref();
  for (const handle of handlesOf(shell)) handle.ref();
  // If the shell has died, its exit reports that.
  (shell.stdio[4] as Socket).on("error", () => {}).end(script);
  return shell;
}
