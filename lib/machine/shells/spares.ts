// Forking a process as large as the server stalls every run on it for 10 ms or more. So a separate small process, the
// spawner, starts shells ahead of time.
import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { readLines } from "#core/json-lines.ts";
import { killGroup } from "#core/kill-group.ts";
import { log, logError } from "#core/log.ts";
import { SMALL_NODE } from "#core/small-node.ts";
import { PIPE_COUNT, type Shell, startShell } from "./shell.ts";
import { SpawnedShell } from "./spawned-shell.ts";
import type { ShellExit, SpawnerMessage } from "./spawner.ts";

const SPARES = 8;
/** Starting a spare would slow the short command that has just taken one. */
const REFILL_DELAY_MS = 50;
/** A spawner that cannot start would otherwise be forked again for every command. */
const RESTART_MS = 1000;

/** One spawner, and the shells that it has started. */
class Spawner {
  readonly spares = new Set<SpawnedShell>();
  diedAt?: number;
  private readonly child: ChildProcess;
  private readonly running = new Map<number, SpawnedShell>();
  /** The pipes of the shell that is being handed over. */
  private readonly pipes: Socket[] = [];
  /** The shells that were killed before they had been handed over. */
  private readonly exitedEarly = new Set<number>();
  /** How many shells have been asked for and have not arrived yet. */
  private requested = 0;

  constructor(program: string) {
    this.child = spawn(process.execPath, [...SMALL_NODE, program], {
      env: {} as NodeJS.ProcessEnv,
      stdio: ["ignore", "pipe", "inherit", "ipc"],
      detached: true,
    });
    this.child.on("message", (message: SpawnerMessage, pipe) => this.receive(message, pipe as Socket | undefined));
    this.child.on("error", logError("could not start spare shells"));
    this.child.once("close", (code, signal) => this.endAll(signal ?? code));
    if (this.child.stdout) readLines<ShellExit>(this.child.stdout, (exit) => this.end(exit));
  }

  refill(): void {
    for (; this.child.connected && this.spares.size + this.requested < SPARES; this.requested++)
      this.child.send("start");
  }

  private receive(message: SpawnerMessage, pipe?: Socket): void {
    if (message.type === "started") this.addSpare(message.pid, this.pipes.splice(0));
    // A pipe is reset if its process exits with input unread, even when nothing here is using that pipe.
    else if (pipe) this.pipes.push(pipe.on("error", () => {}));
  }

  private addSpare(pid: number | undefined, pipes: Socket[]): void {
    this.requested--;
    // A pipe is missing if the server has too many files open.
    if (!pid || this.exitedEarly.delete(pid) || pipes.length < PIPE_COUNT) {
      for (const pipe of pipes) pipe.destroy();
      return;
    }
    const shell = new SpawnedShell(pid, pipes);
    this.running.set(pid, shell);
    this.spares.add(shell);
  }

  private end({ pid, code, signal }: ShellExit): void {
    const shell = this.running.get(pid);
    if (!shell) return void this.exitedEarly.add(pid);
    this.running.delete(pid);
    this.spares.delete(shell);
    shell.end(code, signal);
  }

  /** Stops every shell once the spawner has died, because only the spawner could report their exits. */
  private endAll(status: string | number | null): void {
    this.diedAt = performance.now();
    log.error(`The spawner exited with ${status}, which stopped this node's sandboxes and git commands.`);
    for (const pipe of this.pipes) pipe.destroy();
    for (const shell of this.running.values()) {
      // This signal lets git remove its locks.
      killGroup(shell, "SIGTERM");
      this.end({ pid: shell.pid, code: null, signal: "SIGTERM" });
    }
  }
}

let program: string | undefined;
let spawner: Spawner | undefined;
let isRefillDue = false;

function refill(): void {
  isRefillDue = false;
  const needsSpawner = !spawner || (spawner.diedAt !== undefined && performance.now() - spawner.diedAt > RESTART_MS);
  if (program && needsSpawner) spawner = new Spawner(program);
  spawner?.refill();
}

/** Keeps spare shells from now on, given the path of the spawner's program. */
export function keepSpareShells(path: string): void {
  program = path;
  refill();
}

/** Returns a spare shell, or starts one if there is none. */
export function takeShell(): Shell {
  if (program && !isRefillDue) {
    isRefillDue = true;
    setTimeout(refill, REFILL_DELAY_MS);
  }
  const [spare] = spawner?.spares ?? [];
  if (spare) spawner?.spares.delete(spare);
  return spare ?? startShell();
}
