import { z } from "zod";
import { AppError } from "#core/errors.ts";
import type { ToolResult } from "#core/tool.ts";
import type { RunFacts } from "#engine/runs/attempt/attempt.ts";
import { MAX_BYTES, MAX_LINES } from "./output.ts";

export const pageField: z.ZodDefault<z.ZodInt> = z.int().min(1).default(1).describe("Which page of a long answer");

function pagesOf(text: string): string[] {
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
  return pages;
}

function pageIn(pages: string[], number: number): ToolResult {
  const output = pages[number - 1];
  if (output === undefined) throw new AppError("invalid", `There is no page ${number}: the last is ${pages.length}.`);
  return { output: pages.length === 1 ? output : `${output}\n[Page ${number} of ${pages.length}]` };
}

/** Returns one page of a text that may be longer than a harness accepts. */
export function pageOfText(text: string, number: number): ToolResult {
  return pageIn(pagesOf(text), number);
}

const lastRead = new WeakMap<RunFacts, { key: string; pages: string[] }>();

/** Like `pageOfText`, for a text that is expensive to fetch. Page 1 fetches it again, and later pages reuse that copy. */
export async function pageOfCachedText(
  run: RunFacts,
  keyParts: unknown[],
  number: number,
  read: () => Promise<string>,
): Promise<ToolResult> {
  const key = JSON.stringify(keyParts);
  const last = lastRead.get(run);
  const pages = number > 1 && last?.key === key ? last.pages : pagesOf(await read());
  if (pages.length > 1) lastRead.set(run, { key, pages });
  else if (last?.key === key) lastRead.delete(run);
  return pageIn(pages, number);
}
