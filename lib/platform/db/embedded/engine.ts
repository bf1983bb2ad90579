import { dirname } from "node:path";
import { Duplex } from "node:stream";
import { Worker } from "node:worker_threads";
import { freeMibIn } from "#core/disk.ts";

/** The free space needed to open, because recovery may write a new WAL segment and a checkpoint. */
const MIB_TO_OPEN = 32;

/**
 * Runs PGlite in a worker thread, so that queries and disk syncs never block a model's stream. After a crash, the next
 * connection restarts the thread.
 */
export class Engine {
  private readonly program: string;
  private readonly folder: string;
  private thread?: Worker;
  private exited?: Promise<unknown>;
  private newest?: Duplex;
  /** The connection that each pending reply belongs to, in order. */
  private awaitingReply: Duplex[] = [];

  constructor(program: string, folder: string) {
    this.program = program;
    this.folder = folder;
  }

  private start(): Worker {
    if (freeMibIn(dirname(this.folder)) < MIB_TO_OPEN)
      throw new Error(`ENOSPC: no room to open the database in ${this.folder}`);
    const thread = new Worker(this.program, { workerData: this.folder });
    let crash: Error | undefined;
    thread.on("message", (reply: Uint8Array) => this.awaitingReply.shift()?.push(reply));
    thread.on("error", (error: { message?: string } | undefined) => {
      // Not all of PGlite's errors are instances of `Error`.
      crash = new Error(error?.message);
    });
    this.exited = new Promise((resolve) => thread.once("exit", resolve)).then(() => {
      [this.thread, this.awaitingReply] = [undefined, []];
      this.newest?.destroy(crash);
    });
    return thread;
  }

  private send(from: Duplex, messages: Buffer[]): void {
    this.thread ??= this.start();
    this.awaitingReply.push(from);
    // Copy the bytes, because a small buffer is a view of a shared pool, and the whole pool would be sent.
    const bytes = new Uint8Array(Buffer.concat(messages));
    this.thread.postMessage(bytes, [bytes.buffer]);
  }

  /**
   * Returns a stream that `pg` uses as its socket. Each write is a whole message. A new connection replaces the last.
   */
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
