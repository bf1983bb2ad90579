import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { readRawLines } from "#core/json-lines.ts";
import { send } from "../cli/api.ts";
import type { Frame, TurnRequest } from "./route.ts";

/** Sends a request and yields the frames of its response. If the connection is lost, it ends without an error. */
export async function* streamFrames(request: TurnRequest, signal: AbortSignal): AsyncGenerator<Frame> {
  const { body } = await send("acp", request, signal);
  const input = Readable.fromWeb(body as ReadableStream).on("error", () => {});
  try {
    for await (const line of readRawLines(input)) if (line !== "") yield JSON.parse(line);
  } catch {
    // The caller resumes from the last complete event.
  } finally {
    input.destroy();
  }
}
