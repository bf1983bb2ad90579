import { text } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import type { Frame, Invocation } from "./protocol.ts";

/** A model's words must not be able to move the cursor or retitle the terminal. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const inert = (line: string): string => stripVTControlCharacters(line).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f]/g, "");

export type Send = (invocation: Invocation, onFrame: (frame: Frame) => void) => Promise<void>;

/** Runs a command through `send`, and prints what comes back. Answers its exit code, or that it is to run locally. */
export async function converse(send: Send, invocation: Invocation): Promise<number | "local"> {
  let ending: number | "stdin" | "local" | undefined;
  await send(invocation, (frame) => {
    if ("out" in frame) process.stdout.write(`${inert(frame.out)}\n`);
    else if ("err" in frame) process.stderr.write(`${inert(frame.err)}\n`);
    else ending = "exit" in frame ? frame.exit : frame.wants;
  });
  if (ending === "stdin")
    return converse(send, { ...invocation, stdin: process.stdin.isTTY ? "" : await text(process.stdin) });
  if (ending === undefined)
    process.stderr.write("The connection to the server was lost. A run that had started goes on.\n");
  return ending ?? 1;
}
