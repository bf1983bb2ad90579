import { AppError } from "./errors.ts";
import { MIB, toAppError } from "./http.ts";
import { toLine } from "./json-lines.ts";

const HEARTBEAT_MS = 15_000;
const MAX_UNREAD_BYTES = 16 * MIB;

/** A response that is written over time. Clients and proxies drop a silent one, so it also sends blank lines. */
export function streamResponse(
  contentType: string,
  produce: (write: (text: string) => void) => Promise<void>,
): Response {
  let open = true;
  const source: UnderlyingDefaultSource<Uint8Array> = {
    start(controller) {
      let written = 0;
      let readAtLastBeat = 0;
      function write(text: string): void {
        if (!open) return;
        const bytes = Buffer.from(text);
        written += bytes.length;
        controller.enqueue(bytes);
      }
      const heartbeat = setInterval(() => {
        const unread = -(controller.desiredSize ?? 0);
        // A run does not wait for its viewers, so a client that stops reading would fill the server's memory.
        if (unread > MAX_UNREAD_BYTES && written - unread === readAtLastBeat) {
          open = false;
          controller.error(new AppError("unavailable", "The stream was not being read."));
        }
        readAtLastBeat = written - unread;
        write("\n");
      }, HEARTBEAT_MS);
      produce(write)
        .then(
          () => open && controller.close(),
          (error) => controller.error(toAppError(error)),
        )
        .finally(() => clearInterval(heartbeat));
    },
    cancel() {
      open = false;
    },
  };
  const headers = { "content-type": contentType, "cache-control": "no-store, no-transform", "x-accel-buffering": "no" };
  return new Response(new ReadableStream(source, new ByteLengthQueuingStrategy({ highWaterMark: 0 })), { headers });
}

export function streamJsonLines<Frame>(produce: (send: (frame: Frame) => void) => Promise<void>): Response {
  return streamResponse("application/x-ndjson", (write) => produce((frame) => write(toLine(frame))));
}
