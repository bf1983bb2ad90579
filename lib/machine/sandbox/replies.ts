// The exec server shares its sandbox with the model's commands, so nothing that it sends is trusted.
import type { Readable } from "node:stream";
import { z } from "zod";
import { MIB } from "#core/http.ts";
import type { Operations, Reply } from "./exec/protocol.ts";

/** Room for the largest file that a tool reads, in base64. */
const MAX_LINE_BYTES = 24 * MIB;

const id = z.int();
const exitCode = z.int().nullable();
const reply = z.union([
  z.object({ id, data: z.string() }),
  z.object({ id, error: z.string().transform((text) => text.slice(0, 5000)), code: z.string().optional() }),
  z.object({ id, result: z.unknown() }),
]);

export const RESULTS: { [Name in keyof Operations]: z.ZodType<Operations[Name][1]> } = {
  exec: z.object({
    output: z.string(),
    cut: z
      .object({ tail: z.string(), totalBytes: z.int(), savedAt: z.string().max(100), savedBytes: z.int() })
      .optional(),
    exitCode,
    killedBy: z.string().max(20).optional(),
    timedOut: z.boolean(),
  }),
  spawn: z.object({ exitCode, stderr: z.string().max(5000) }),
  read: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("folder"), names: z.array(z.string()) }),
    z.object({ kind: z.literal("file"), base64: z.string() }),
    z.object({ kind: z.literal("large"), size: z.int() }),
  ]),
  write: z.null(),
  dial: z.null(),
  remove: z.null(),
  resolve: z.array(z.string().max(8192)),
};

/** Reads replies from the stream, and rejects at the first line that is too long or malformed. */
export async function readReplies(stream: Readable, onReply: (reply: Reply) => void): Promise<void> {
  let parts: Buffer[] = [];
  let size = 0;
  for await (let chunk of stream as AsyncIterable<Buffer>) {
    for (let end = chunk.indexOf(10); end !== -1; end = chunk.indexOf(10)) {
      onReply(reply.parse(JSON.parse(Buffer.concat([...parts, chunk.subarray(0, end)]).toString())));
      [parts, size, chunk] = [[], 0, chunk.subarray(end + 1)];
    }
    parts.push(chunk);
    size += chunk.length;
    if (size > MAX_LINE_BYTES || parts.length > 100_000) throw new Error("The line is too long.");
  }
}
