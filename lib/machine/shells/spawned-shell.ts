import { EventEmitter } from "node:events";
import type { Socket } from "node:net";
import type { Shell } from "./shell.ts";

/** A shell that the spawner started. It behaves as a child process of the server's own would. */
export class SpawnedShell extends EventEmitter implements Shell {
  readonly pid: number;
  readonly stdio: [Socket, Socket, Socket, Socket, Socket];
  readonly stdin: Socket;
  readonly stdout: Socket;
  readonly stderr: Socket;
  killed = false;
  private hasExited = false;
  private readonly outputClosed: Promise<unknown>;

  constructor(pid: number, pipes: Socket[]) {
    super();
    this.pid = pid;
    this.stdio = pipes as typeof this.stdio;
    [this.stdin, this.stdout, this.stderr] = this.stdio;
    const closings = [this.stdout, this.stderr].map((pipe) => new Promise((resolve) => pipe.once("close", resolve)));
    this.outputClosed = Promise.all(closings);
  }

  kill(signal: NodeJS.Signals | number = "SIGTERM"): boolean {
    if (this.hasExited) return false;
    try {
      process.kill(this.pid, signal);
    } catch {
      // It has exited, and the spawner's message is on its way.
      return false;
    }
    this.killed = true;
    return true;
  }

  /** Call this when the shell has exited. */
  end(code: number | null, signal: NodeJS.Signals | null): void {
    this.hasExited = true;
    this.stdin.destroy();
    this.emit("exit", code, signal);
    // A pipe closes only once it has been read to its end.
    for (const pipe of this.stdio) pipe.resume();
    this.outputClosed.then(() => this.emit("close", code, signal));
  }
}
