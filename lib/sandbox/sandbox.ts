import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { Fault } from "#core/errors.ts";
import { readLines, writeLine } from "#core/json-lines.ts";
import { type Confinement, spawnConfined } from "./bubblewrap.ts";
import type { Operations, Reply } from "./exec/protocol.ts";

/** The server's handle on one sandbox. It starts on first use, and again if a command kills it. */
export class Sandbox {
  private readonly confinement: Confinement;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private child?: ChildProcessWithoutNullStreams;
  private nextId = 0;
  private closed = false;

  constructor(confinement: Confinement) {
    this.confinement = confinement;
  }

  start(): ChildProcessWithoutNullStreams {
    if (this.closed) throw new Fault("conflict", "The sandbox has closed.");
    if (this.child) return this.child;
    const child = spawnConfined(this.confinement);
    let complaint = "";
    child.stderr.on("data", (chunk) => {
      complaint = (complaint + chunk).slice(-500);
    });
    child.stdin.on("error", () => {});
    readLines<Reply | null>(child.stdout, (reply) => reply && this.waiting.get(reply.id)?.(reply));
    child.stdout.once("close", () => child.kill("SIGKILL"));
    child
      .on("error", () => {})
      .once("close", () => {
        this.child = undefined;
        const error =
          `The sandbox stopped, and its background processes with it. The next call starts it again. ${complaint}`.trim();
        for (const [id, settle] of this.waiting) settle({ id, error });
      });
    this.child = child;
    return child;
  }

  /** Rejects with a Fault whose code is `not_found` for a missing file. */
  async call<Name extends keyof Operations>(
    name: Name,
    input: Operations[Name][0],
    signal?: AbortSignal,
  ): Promise<Operations[Name][1]> {
    signal?.throwIfAborted();
    const { stdin } = this.start();
    const id = this.nextId++;
    const abort = (): void => writeLine(stdin, { id, name: "abort" });
    signal?.addEventListener("abort", abort);
    const reply = await new Promise<Reply>((resolve) => {
      this.waiting.set(id, resolve);
      writeLine(stdin, { id, name, input });
    });
    this.waiting.delete(id);
    signal?.removeEventListener("abort", abort);
    if ("error" in reply) throw new Fault(reply.code === "ENOENT" ? "not_found" : "invalid", String(reply.error));
    return reply.result as Operations[Name][1];
  }

  /** Ends every process inside. */
  async close(): Promise<void> {
    this.closed = true;
    if (this.child?.kill("SIGKILL")) await once(this.child, "close");
  }
}
