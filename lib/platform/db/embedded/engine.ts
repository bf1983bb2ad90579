import { dirname } from "node:path";
import { Duplex } from "node:stream";
import { Worker } from "node:worker_threads";
import { freeMibIn } from "#core/disk.ts";

/** Recovery may have to write a new segment of the log, and a checkpoint. */
const MIB_TO_OPEN = 32;

/**
 * PGlite in a thread of its own, so that no query and no sync to the disk holds up a model's stream.
 * After a crash the next connection starts it again, as PostgreSQL's own supervisor would.
 */
export class Engine {
  private readonly program: string;
  private readonly folder: string;
  private thread?: Worker;
  private exited?: Promise<unknown>;
  private newest?: Duplex;
  /** Whose each reply that is still to come will be. */
  private askers: Duplex[] = [];

  constructor(program: string, folder: string) {
    this.program = program;
    this.folder = folder;
  }

  private start(): Worker {
    if (freeMibIn(dirname(this.folder)) < MIB_TO_OPEN)
      throw new Error(`ENOSPC: no room to open the database in ${this.folder}`);
    const thread = new Worker(this.program, { workerData: this.folder });
    let crash: Error | undefined;
    thread.on("message", (reply: Uint8Array) => this.askers.shift()?.push(reply));
    thread.on("error", (error) => {
      // PGlite's own errors are not all of the Error class.
      crash = new Error(Object(error).message);
    });
    this.exited = new Promise((resolve) => thread.once("exit", resolve)).then(() => {
      [this.thread, this.askers] = [undefined, []];
      this.newest?.destroy(crash);
    });
    return thread;
  }

  private send(from: Duplex, messages: Buffer[]): void {
    this.thread ??= this.start();
    this.askers.push(from);
    // A copy, since a small buffer is a view of a shared slab, all of which would be sent.
    const bytes = new Uint8Array(Buffer.concat(messages));
    this.thread.postMessage(bytes, [bytes.buffer]);
  }

  /** What `pg` takes for a socket. Each of its writes is a whole message. A new connection ends the one before. */
  connection(): Duplex {
    const socket: Duplex = new Duplex({
      read() {},
      writev: (writes, done) => {
        try {
          this.send(
            socket,
            writes.map(({ chunk }) => chunk),
          );
          done();
        } catch (error) {
          done(error as Error);
        }
      },
      final: () => void socket.destroy(),
    });
    this.newest = socket;
    return Object.assign(socket, {
      setNoDelay() {},
      ref() {},
      connect: () => process.nextTick(() => socket.emit("connect")),
    });
  }

  async close(): Promise<void> {
    this.thread?.postMessage("close");
    await this.exited;
  }
}
