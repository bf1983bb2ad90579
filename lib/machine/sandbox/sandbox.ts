import { PassThrough, type Readable, Writable } from "node:stream";
import { AppError, messageOf } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import { writeLine } from "#core/json-lines.ts";
import type { Shell } from "#machine/shells/shell.ts";
import { type Confinement, spawnConfined } from "./bubblewrap.ts";
import type { Control, Exit, Operations, Program, Reply } from "./exec/protocol.ts";
import { Limiter, type Limits } from "./limits/limits.ts";
import { RESULTS, readReplies } from "./replies.ts";

/** How long past a command's own time limit the exec server may stay silent. */
const GRACE_MS = 30_000;
const MAX_UNREAD_BYTES = 16 * MIB;
const INVALID_REPLY = "It sent something that the server could not read.";

export interface SandboxProcess {
  stdin: Writable;
  stdout: Readable;
  /** Never rejects: a process that could not start has no exit code, and the reason in `stderr`. */
  exited: Promise<Exit>;
  kill(): void;
}

/** The server's handle on one sandbox. The sandbox starts on first use, and restarts if a command kills it. */
export class Sandbox {
  private readonly confinement: () => Confinement;
  private readonly limits: Limits;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private child?: Shell;
  private limiter?: Limiter;
  private stopped?: Promise<void>;
  private whyStopped?: string;
  private nextId = 0;
  private closed = false;

  /** `confinement` is called before each start, because a writable root must be prepared each time. */
  constructor(confinement: () => Confinement, limits: Limits) {
    this.confinement = confinement;
    this.limits = limits;
  }

  start(): Shell {
    if (this.closed) throw new AppError("conflict", "The sandbox has closed.");
    if (this.child) return this.child;
    const confinement = this.confinement();
    const limiter = new Limiter(this.limits, { cgroup: true });
    const child = spawnConfined(confinement, limiter.script());
    let stderr = "";
    child.stderr.on("data", (chunk) => {
      stderr = (stderr + chunk).slice(-500);
    });
    child.on("error", () => {}).stdin.on("error", () => {});
    const calls = () => ({ made: this.nextId, open: this.waiting.size });
    limiter.watch(child.pid ?? 0, (reason) => this.stop(reason), calls);
    const reading = readReplies(child.stdout, (reply) => {
      const settle = this.waiting.get(reply.id);
      if (!settle) throw new Error(INVALID_REPLY);
      settle(reply);
    });
    reading.then(
      () => child.kill("SIGKILL"),
      () => this.child === child && this.stop(INVALID_REPLY),
    );
    this.stopped = new Promise((resolve) => child.once("close", resolve)).then(() => {
      this.whyStopped ??= limiter.recentExcess();
      limiter.release();
      const error = `The sandbox stopped, and its background processes and /tmp went with it. The next call starts it again. ${this.whyStopped ?? stderr}`;
      this.child = this.whyStopped = undefined;
      for (const [id, settle] of this.waiting) settle({ id, error: error.trim() });
    });
    this.child = child;
    this.limiter = limiter;
    return child;
  }

  private stop(reason: string): void {
    if (!this.child) return;
    this.whyStopped ??= reason;
    this.child.kill("SIGKILL");
  }

  /** Stops the sandbox, so that the next call starts it again and sees what the server has changed in its files. */
  async restart(): Promise<void> {
    this.stop("The server changed its files.");
    await this.stopped;
  }

  private open<Name extends keyof Operations>(
    name: Name,
    input: Operations[Name][0],
    onData?: (chunk: Buffer) => void,
  ): { send(control: Control): void; result: Promise<Operations[Name][1]> } {
    const { stdin } = this.start();
    const id = this.nextId++;
    const send = (request: object): void => writeLine(stdin, { id, ...request });
    const result = new Promise<Operations[Name][1]>((resolve, reject) => {
      this.waiting.set(id, (reply) => {
        if ("data" in reply) return onData ? onData(Buffer.from(reply.data, "base64")) : this.stop(INVALID_REPLY);
        // The kernel ends only the process that passed a limit, and a command would report that as a bare failure.
        const excess = name === "exec" ? this.limiter?.recentExcess() : undefined;
        if (excess && this.child) return this.stop(excess);
        if ("error" in reply) reject(new AppError(reply.code === "ENOENT" ? "not_found" : "invalid", reply.error));
        else resolve(RESULTS[name].parse(reply.result));
        this.waiting.delete(id);
      });
    });
    send({ name, input });
    return { send, result };
  }

  /** Runs an operation in the sandbox. A missing file rejects with an AppError whose code is `not_found`. */
  async call<Name extends Exclude<keyof Operations, "spawn">>(
    name: Name,
    input: Operations[Name][0],
    signal?: AbortSignal,
    onData?: (chunk: Buffer) => void,
  ): Promise<Operations[Name][1]> {
    signal?.throwIfAborted();
    const { send, result } = this.open(name, input, onData);
    const abort = (): void => send({ name: "abort" });
    signal?.addEventListener("abort", abort);
    const timer = setTimeout(
      () => this.stop("It no longer answered."),
      GRACE_MS + ("timeoutMs" in input ? Number(input.timeoutMs) : 0),
    );
    return result.finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    });
  }

  /** Starts a process that lives until it is killed or the sandbox stops. */
  spawn(program: Program): SandboxProcess {
    const stdout = new PassThrough();
    const kill = (): void => send({ name: "abort" });
    const { send, result } = this.open("spawn", program, (chunk) =>
      stdout.writableLength > MAX_UNREAD_BYTES ? kill() : stdout.write(chunk),
    );
    const forward = (base64: string | undefined, done: () => void): void => {
      send({ name: "data", base64 });
      done();
    };
    const stdin = new Writable({
      write: (chunk, _encoding, done) => forward(chunk.toString("base64"), done),
      final: (done) => forward(undefined, done),
    });
    const exited = result.catch((error) => ({ exitCode: null, stderr: messageOf(error) })).finally(() => stdout.end());
    return { stdin, stdout, exited, kill };
  }

  /** Returns a function that tells whether nothing has run in the sandbox from now until it is called. */
  watchIdleness(): () => boolean {
    const { nextId } = this;
    const isIdle = this.waiting.size === 0 && this.limiter?.isIdle() === true;
    return () => isIdle && this.nextId === nextId;
  }

  /** Kills every process in the sandbox. */
  async close(): Promise<void> {
    this.closed = true;
    this.child?.kill("SIGKILL");
    await this.stopped;
  }
}
