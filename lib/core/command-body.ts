import { AppError } from "./errors.ts";
import { MAX_COMMAND_BYTES, parseJson, readBody } from "./http.ts";

const MAX_DEPTH = 32;
const MAX_VALUES = 20_000;

const [QUOTE, BACKSLASH, COMMA, ...BRACKETS] = new TextEncoder().encode('"\\,[{]}');

/** Rejects JSON that is too deep or has too many values. A few megabytes of brackets would parse into gigabytes. */
export function requireSimpleJson(bytes: Uint8Array): void {
  let depth = 0;
  let values = 0;
  let isInString = false;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) isInString = !isInString;
    else if (isInString) at += Number(byte === BACKSLASH);
    else if (byte === COMMA || BRACKETS.includes(byte)) {
      const opens = byte === BRACKETS[0] || byte === BRACKETS[1];
      if (byte !== COMMA) depth += opens ? 1 : -1;
      if (byte === COMMA || opens) values += 1;
      if (depth > MAX_DEPTH)
        throw new AppError("too_large", `The request is nested more than ${MAX_DEPTH} levels deep.`);
      if (values > MAX_VALUES) throw new AppError("too_large", "The request holds more than 20,000 values.");
    }
  }
}

/** Reads and parses a command's JSON body, within the limits on its size and shape. */
export async function readCommand(request: Request): Promise<unknown> {
  const bytes = await readBody(request, MAX_COMMAND_BYTES);
  requireSimpleJson(bytes);
  return parseJson(bytes);
}
