import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { readLines } from "#core/json-lines.ts";
import type { HarnessEvent, UserMessage } from "#engine/harness/contract.ts";
import { post } from "../../cli/post.ts";
import type { Server } from "../../cli/protocol.ts";
import {
  type CommandResult,
  type Frame,
  HEARTBEAT_MS,
  type Notice,
  type Opening,
  type TypedMessage,
} from "../protocol.ts";
import { Backgrounds } from "./background.ts";

const JOIN_AGAIN_MS = 100;
const BATCH = 1000;
const REQUEST_TIMEOUT_MS = 6 * HEARTBEAT_MS;

interface Listener {
  send(message: UserMessage): void;
  notice(notice: Notice): void;
}

/** A terminal's connection to its run. */
export class Link {
  readonly url: string;
  readonly opening: Opening;
  readonly backgrounds: Backgrounds = new Backgrounds();
  /** Resolves when the run has ended, or the server is lost. */
  readonly closed: Promise<unknown>;
  /** The error with which the server rejected a report, if any. */
  reportError?: Error;
  private readonly listener: (listener: Listener) => void;
  private readonly stream: Readable;
  private readonly unsent: HarnessEvent[] = [];
  private last: Promise<unknown> = Promise.resolve();

  private constructor(url: string, opening: Opening, stream: Readable, listener: (listener: Listener) => void) {
    this.url = url;
    this.opening = opening;
    for (const background of opening.backgrounds) this.backgrounds.add(background);
    this.stream = stream;
    this.listener = listener;
    this.closed = new Promise((resolve) => (stream.closed ? resolve(undefined) : stream.once("close", resolve)));
    setInterval(() => this.sendReports(true), HEARTBEAT_MS);
  }

  static async join(url: string, ticket: string): Promise<Link> {
    const tryJoin = (): Promise<Response> => post({ url, token: ticket }, "attach/join", { pid: process.pid });
    let response = await tryJoin();
    for (let tries = 1; response.status === 202; tries++) {
      const { queued } = await response.json();
      if (tries === 15) console.error(queued ? "Waiting for room on the server…" : "Getting the workspace ready…");
      await sleep(Math.min(tries, 10) * JOIN_AGAIN_MS);
      response = await tryJoin();
    }

    const stream = Readable.fromWeb(response.body as ReadableStream).on("error", () => {});
    const opened = Promise.withResolvers<Opening>();
    const listening = Promise.withResolvers<Listener>();
    readLines<Frame>(stream, async (frame) => {
      if ("open" in frame) return opened.resolve(frame.open);
      const listener = await listening.promise;
      if ("send" in frame) listener.send(frame.send);
      else listener.notice({ ...frame.notice, text: stripVTControlCharacters(frame.notice.text) });
    });
    stream.once("close", () => opened.reject(new Error("The run ended before this terminal had joined it.")));
    return new Link(url, await opened.promise, stream, listening.resolve);
  }

  /** Sets the listener. Frames are held until this is called. */
  listen(listener: Listener): void {
    this.listener({
      ...listener,
      send: (message) => {
        this.backgrounds.add(message.background);
        listener.send(message);
      },
    });
  }

  readonly report = (event: HarnessEvent): void => {
    if (event.type === "entries" || event.type === "lost") return;
    this.unsent.push(event);
    this.sendReports();
  };

  /** Resolves once the server has received everything reported so far. */
  flushed(): Promise<unknown> {
    return this.last;
  }

  async say(typed: TypedMessage): Promise<void> {
    await this.inOrder(() => this.request("say", typed));
  }

  interrupt(): void {
    this.inOrder(() => this.request("interrupt", {})).catch(() => {});
  }

  /** Runs a typed command in the sandbox, if the gate allows it. */
  async command(command: string): Promise<CommandResult> {
    await this.flushed();
    return (await post(this.server, "attach/command", { command })).json();
  }

  private get server(): Server {
    return { url: this.url, token: this.opening.spec.bearer };
  }

  private async request(operation: string, body: unknown): Promise<unknown> {
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    return (await post(this.server, `attach/${operation}`, body, signal)).json();
  }

  private inOrder(task: () => Promise<unknown>): Promise<unknown> {
    const result = this.last.then(task);
    this.last = result.catch(() => {});
    return result;
  }

  /** Sends the queued events as a batch. A failure ends the run, because the record must have no gaps. */
  private sendReports(evenIfNone = false): void {
    this.inOrder(async () => {
      if (this.stream.destroyed || !(evenIfNone || this.unsent.length > 0)) return;
      await this.request("report", this.unsent.splice(0, BATCH)).catch((error) => {
        if (error.code === "invalid" || error.code === "too_large") this.reportError = error;
        this.stream.destroy();
      });
    });
  }
}
