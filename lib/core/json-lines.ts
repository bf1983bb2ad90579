import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";

/** Node's line reader also breaks at Unicode's two separators, which JSON leaves as they are. */
function escapeSeparators(json: string): string {
  return json.replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

export function toLine(message: unknown): string {
  return `${escapeSeparators(JSON.stringify(message))}\n`;
}

/** Reads complete lines of JSON from another program, without parsing them. */
export function readRawLines(stream: Readable): AsyncIterable<string> {
  const input = stream.setEncoding("utf8").map(escapeSeparators);
  return createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY }).on("error", () => {});
}

export function writeLine(stream: Writable, message: unknown): void {
  stream.write(toLine(message));
}

/** Calls back with each line of JSON. A line that is not JSON destroys the stream. */
export function readLines<Message>(stream: Readable, onMessage: (message: Message) => void): void {
  createInterface({ input: stream })
    .on("error", () => {})
    .on("line", (line) => {
      if (line === "") return;
      let message: Message;
      try {
        message = JSON.parse(line);
      } catch {
        return void stream.destroy();
      }
      onMessage(message);
    });
}
