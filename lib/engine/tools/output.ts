import { randomUUID } from "node:crypto";
import type { ExecResult } from "#machine/sandbox/exec/protocol.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";

// Both stay under OpenCode's own limits, with room for line numbers. Past those it cuts again, and names a file that the model cannot reach.
export const MAX_BYTES = 36_000;
export const MAX_LINES = 1900;

const HEAD_LINES = 400;
const TAIL_LINES = 1400;

const number = new Intl.NumberFormat("en-US");

/** A command's output for the model: whole, or both ends of it with where the whole is. */
export async function capped(sandbox: Sandbox, { output, cut }: ExecResult): Promise<string> {
  // A byte that is not text becomes a character of three.
  const size = Buffer.byteLength(output);
  if (!cut && size <= MAX_BYTES && output.split("\n").length <= MAX_LINES) return output;
  const whole = cut ?? {
    tail: output,
    totalBytes: size,
    savedBytes: size,
    savedAt: `/tmp/output-${randomUUID().slice(0, 8)}.log`,
  };
  if (!cut) await sandbox.call("write", { path: whole.savedAt, base64: Buffer.from(output).toString("base64") });

  const kept =
    whole.savedBytes < whole.totalBytes ? `The first ${number.format(whole.savedBytes)} bytes are` : "All of it is";
  return [
    ...Buffer.from(output)
      .toString("utf8", 0, MAX_BYTES / 4)
      .split("\n")
      .slice(0, HEAD_LINES),
    `[Output cut here: it is ${number.format(whole.totalBytes)} bytes. ${kept} in ${whole.savedAt}]`,
    ...Buffer.from(whole.tail)
      .subarray((-MAX_BYTES * 3) / 4)
      .toString()
      .split("\n")
      .slice(-TAIL_LINES),
  ].join("\n");
}

export function withNote(output: string, note: string | undefined): string {
  return note ? `${output.trimEnd()}\n\n[${note}]`.trimStart() : output;
}
