// Reads a provider's response on its way to the harness. Events pass through unparsed unless they may need a repair.
import type { Readable } from "node:stream";
import { asFields } from "#core/fields.ts";
import { mask } from "#platform/record/mask.ts";
import { failureInEvent, type ProviderFailure, rewordOverflow } from "./failures.ts";
import type { ApiFormatAdapter } from "./formats/api-format.ts";
import type { ProviderResponse } from "./upstream.ts";

const NEWLINE = 10;
/** llama.cpp names the field `error` where others use `data`. `^` and `.` would take U+2028 for the end of a line. */
const DATA_LINE = /(?<![^\r\n])(?:data|error): ?([^\r\n]*)/g;
/** A response is passed on once it has sent this much, whatever it holds. */
const MAX_HELD_BYTES = 1_000_000;

/** A response that the provider has begun to answer. Read `chunks`, and destroy `stream` to hang up. */
export interface OpenResponse {
  status: number;
  headers: Record<string, string>;
  stream: Readable;
  chunks: AsyncIterable<Buffer>;
}

export function parseEvent(data: string): Record<string, unknown> | undefined {
  try {
    return asFields(JSON.parse(data));
  } catch {
    return undefined;
  }
}

/** Yields the stream in pieces that end with a line. No client can use part of a line, so this delays nothing. */
async function* wholeLines(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let rest: Buffer[] = [];
  for await (const chunk of stream) {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      yield rest.length > 0 ? Buffer.concat([...rest, chunk.subarray(0, end)]) : chunk.subarray(0, end);
      rest = [];
    }
    if (end < chunk.length) rest.push(chunk.subarray(end));
  }
  if (rest.length > 0) yield Buffer.concat(rest);
}

async function* repaired(wire: ApiFormatAdapter, pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const { marker, repair } = wire.repairCalls();
  const isSuspect = (text: Buffer | string): boolean => text.includes(marker) || text.includes("error");
  function repairLine(line: string, data: string): string {
    const event = isSuspect(line) && parseEvent(data);
    if (!event) return line;
    const failure = failureInEvent(line.startsWith("error") ? { error: event } : event);
    if (!failure) return repair(event) ? `data: ${JSON.stringify(event)}` : line;
    const reworded = rewordOverflow(failure);
    return mask(reworded === failure ? line : `data: ${reworded.error}`);
  }
  for await (const piece of pieces)
    yield isSuspect(piece) ? Buffer.from(String(piece).replace(DATA_LINE, repairLine)) : piece;
}

/** Returns the first error in these lines, or else whether they have any of the model's output. */
function readOpening(wire: ApiFormatAdapter, lines: Buffer): ProviderFailure | boolean {
  for (const [line, data = ""] of String(lines).matchAll(DATA_LINE)) {
    const event = parseEvent(data);
    const failure = event && failureInEvent(line.startsWith("error") ? { error: event } : event);
    if (failure) return failure;
    if (!event || !wire.isPreamble(event)) return true;
  }
  return false;
}

async function* resumed(
  held: Buffer[],
  rest: AsyncIterable<Buffer>,
  broken?: { cause: unknown },
): AsyncGenerator<Buffer> {
  yield* held;
  if (broken) throw broken.cause;
  yield* rest;
}

/**
 * Waits for the model's first output. Providers send status 200 and then report an overload as an event, and this
 * returns that as the failure that it is, while a fallback can still take the call.
 */
export async function openResponse(
  wire: ApiFormatAdapter,
  answer: ProviderResponse,
): Promise<OpenResponse | ProviderFailure> {
  if ("error" in answer) return rewordOverflow(answer);
  const isStream = answer.headers["content-type"]?.includes("event-stream");
  const pieces: AsyncIterableIterator<Buffer> = isStream ? wholeLines(answer.stream) : answer.stream.iterator();
  const held: Buffer[] = [];
  let broken: { cause: unknown } | undefined;
  try {
    for (let size = 0; size < MAX_HELD_BYTES; ) {
      const { done, value } = await pieces.next();
      if (done) break;
      held.push(value);
      size += value.length;
      // Some gateways send status 200 and an error as plain JSON, after blank lines that keep the connection open.
      const text = isStream ? "" : String(value).trim();
      const found = isStream ? readOpening(wire, value) : text && (failureInEvent(parseEvent(text) ?? {}) ?? true);
      if (found === true) break;
      if (!found) continue;
      answer.stream.destroy();
      return rewordOverflow({ ...found, error: mask(found.error), headers: { ...answer.headers, ...found.headers } });
    }
  } catch (cause) {
    broken = { cause };
  }
  const chunks = resumed(held, pieces, broken);
  return { ...answer, chunks: isStream ? repaired(wire, chunks) : chunks };
}
