import { stripVTControlCharacters } from "node:util";
import { messageOf } from "#core/errors.ts";
import { readLimited } from "#core/read-limited.ts";
import type { Frame, Invocation } from "./protocol.ts";

/** Strips control characters, so that a model's output cannot move the cursor or retitle the terminal. */
const stripControls = (line: string): string =>
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
  stripVTControlCharacters(line).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f]/g, "");

const MAX_STDIN_MIB = 8;

/** Reads piped input as UTF-8. Other encodings are rejected, because a wrong guess would store garbled text. */
export async function readPiped(stream: AsyncIterable<Uint8Array>): Promise<string> {
  const { bytes, exceeded } = await readLimited(stream, MAX_STDIN_MIB * 2 ** 20);
  if (exceeded) throw new Error(`it is larger than ${MAX_STDIN_MIB} MiB`);
  return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
}

const reportStdinError = (error: unknown): undefined =>
  void process.stderr.write(`Cannot read stdin: ${messageOf(error)}\n`);

function print({ out, verbatim }: { out: string; verbatim?: boolean }): void {
  // EPIPE only means that a reader such as `head` has stopped reading.
  process.stdout.once("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
  process.stdout.write(`${verbatim && !process.stdout.isTTY ? out : stripControls(out)}\n`);
}

export type Send = (invocation: Invocation, onFrame: (frame: Frame) => void) => Promise<void>;

/**
 * Runs a command through `send` and prints its output. Returns the exit code, or "local" if it must run in this
 * process.
 */
export async function runInvocation(send: Send, invocation: Invocation): Promise<number | "local"> {
  let ending: number | "stdin" | "local" | undefined;
  await send(invocation, (frame) => {
    if ("out" in frame) print(frame);
    else if ("err" in frame) process.stderr.write(`${stripControls(frame.err)}\n`);
    else ending = "exit" in frame ? frame.exit : frame.wants;
  });
  if (ending === "stdin") {
    const stdin = await (process.stdin.isTTY ? "" : readPiped(process.stdin).catch(reportStdinError));
    return stdin === undefined ? 2 : runInvocation(send, { ...invocation, stdin });
  }
  if (ending === undefined)
    process.stderr.write("The connection to the server was lost. A run that had started goes on.\n");
  return ending ?? 1;
}
