import { randomUUID } from "node:crypto";
import type { ExecResult } from "#machine/sandbox/exec/protocol.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";

// Both limits stay under OpenCode's, with room for line numbers. Beyond its limits OpenCode truncates again, and points
// the model to a file that it cannot reach.
export const MAX_BYTES = 36_000;
export const MAX_LINES = 1900;

const HEAD_LINES = 400;
const TAIL_LINES = 1400;

const number = new Intl.NumberFormat("en-US");

/** Returns a command's output for the model. Long output is cut to both ends, with the path of the full copy. */
export async function truncateOutput(sandbox: Sandbox, { output, cut }: ExecResult): Promise<string> {
  // Measured after decoding, because each invalid byte becomes a three-byte replacement character.
  const size = Buffer.byteLength(output);
  if (!cut && size <= MAX_BYTES && output.split("\n").length <= MAX_LINES) return output;
  const full = cut ?? {
    tail: output,
    totalBytes: size,
    savedBytes: size,
    savedAt: `/tmp/output-${randomUUID().slice(0, 8)}.log`,
  };
  if (!cut) await sandbox.call("write", { path: full.savedAt, base64: Buffer.from(output).toString("base64") });

  const kept =
    full.savedBytes < full.totalBytes ? `The first ${number.format(full.savedBytes)} bytes are` : "All of it is";
  return [
    ...Buffer.from(output)
      .toString("utf8", 0, MAX_BYTES / 4)
      .split("\n")
      .slice(0, HEAD_LINES),
    `[Output cut here: it is ${number.format(full.totalBytes)} bytes. ${kept} in ${full.savedAt}]`,
    ...Buffer.from(full.tail)
      .subarray((-MAX_BYTES * 3) / 4)
      .toString()
      .split("\n")
      .slice(-TAIL_LINES),
  ].join("\n");
}

export function withNote(output: string, note: string | undefined): string {
  return note ? `${output.trimEnd()}\n\n[${note}]`.trimStart() : output;
}
