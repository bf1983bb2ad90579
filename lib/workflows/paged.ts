import { z } from "zod";
import { Fault } from "#core/errors.ts";
import type { ToolResult } from "#core/tool.ts";
import { MAX_BYTES, MAX_LINES } from "#tools/output.ts";

export const page: z.ZodDefault<z.ZodInt> = z.int().min(1).default(1).describe("Which page of a long answer");

/** One page of a text that may be longer than a harness passes on. */
export function paged(text: string, number: number): ToolResult {
  const pages: string[] = [];
  let bytes = Number.POSITIVE_INFINITY;
  let lines = 0;
  for (const piece of text.match(/[^\n]{1,2000}\n?|\n/gu) ?? [""]) {
    bytes += Buffer.byteLength(piece);
    if (bytes > MAX_BYTES || ++lines > MAX_LINES) {
      pages.push("");
      [bytes, lines] = [Buffer.byteLength(piece), 1];
    }
    pages[pages.length - 1] += piece;
  }
  const output = pages[number - 1];
  if (output === undefined) throw new Fault("invalid", `There is no page ${number}: the last is ${pages.length}.`);
  return { output: pages.length === 1 ? output : `${output}\n[Page ${number} of ${pages.length}]` };
}
