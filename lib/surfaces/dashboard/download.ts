import { TextEncoderStream as NodeEncoder, ReadableStream as NodeStream } from "node:stream/web";

/** Returns a file download that is streamed, so that a large file is never held in memory. */
export function download(name: string, type: string, parts: AsyncIterable<string>): Response {
  const headers = {
    "content-type": `${type}; charset=utf-8`,
    "content-disposition": `attachment; filename="${name}"`,
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
  };
  return new Response(NodeStream.from(parts).pipeThrough(new NodeEncoder()) as unknown as ReadableStream, { headers });
}
