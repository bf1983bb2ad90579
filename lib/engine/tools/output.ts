import { randomUUID } from "node:crypto";
import { firstBytes, lastBytes } from "#core/cut.ts";
import type { ExecResult } from "#machine/sandbox/exec/protocol.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";
import { MAX_BYTES, MAX_LINES } from "./limits.ts";

export { MAX_BYTES, MAX_LINES };

const HEAD_LINES = 400;
const TAIL_LINES = 1400;

const number = new Intl.NumberFormat("en-US");

/** Returns a command's output for the model. Long output is cut to both ends, with the path of the full copy. */
export async function truncateOutput(
  sandbox: Sandbox,
  { output, cut }: Pick<ExecResult, "output" | "cut">,
): Promise<string> {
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
    ...firstBytes(Buffer.from(output), MAX_BYTES / 4)
      .toString()
      .split("\n")
      .slice(0, HEAD_LINES),
    `[Output cut here: it is ${number.format(full.totalBytes)} bytes. ${kept} in ${full.savedAt}]`,
    ...lastBytes(Buffer.from(full.tail), (MAX_BYTES * 3) / 4)
      .toString()
      .split("\n")
      .slice(-TAIL_LINES),
  ].join("\n");
}

export function withNote(output: string, note: string | undefined): string {
  return note ? `${output.trimEnd()}\n\n[${note}]`.trimStart() : output;
}
