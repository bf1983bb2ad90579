import { PassThrough, pipeline, type Readable } from "node:stream";
import { EventStreamCodec, getChunkedStream } from "@smithy/core/event-streams";

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

/** Anthropic's name for the failures that Bedrock reports within a stream. */
const ERROR_TYPES: Record<string, string> = {
  throttlingException: "rate_limit_error",
  serviceUnavailableException: "overloaded_error",
  validationException: "invalid_request_error",
};

function serverSentEvent(frame: Uint8Array): string {
  const { headers, body } = codec.decode(frame);
  const text = Buffer.from(body).toString();
  if (headers[":message-type"]?.value === "event") {
    if (headers[":event-type"]?.value !== "chunk") return "";
    const event = JSON.parse(Buffer.from(JSON.parse(text).bytes, "base64").toString());
    return `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
  }
  const kind = String((headers[":exception-type"] ?? headers[":error-code"])?.value);
  const message = `${kind}: ${headers[":error-message"]?.value ?? JSON.parse(text).message}`;
  const error = { type: ERROR_TYPES[kind] ?? "api_error", message };
  return `event: error\ndata: ${JSON.stringify({ type: "error", error })}\n\n`;
}

/** Turns InvokeModel's binary stream into the server-sent events that Anthropic's own API would have sent. */
export function toServerSentEvents(source: Readable): Readable {
  async function* events(): AsyncGenerator<string> {
    for await (const frame of getChunkedStream(source)) yield serverSentEvent(frame);
  }
  // A generator cannot be stopped while it waits, so a hang-up must end the source itself.
  const output = new PassThrough().once("close", () => source.destroy());
  return pipeline(events(), output, () => {});
}
