// Each of a conversation's requests repeats the one before it, and adds a few messages. Parsing megabytes again in each
// step would stall every run on the node, so only what is new is parsed.
import { asFields } from "#core/fields.ts";
import { parseJson } from "#core/http.ts";
import type { Body } from "./formats/api-format.ts";

const MIN_BYTES = 100_000;
/** Harnesses move their cache marks over the last few messages, so those change from one request to the next. */
const CHANGING_MESSAGES = 4;
/** A quote in a string is escaped, so this text can only be JSON's own structure. */
const MESSAGE_START = ',{"role":';
/** In the Responses format, a step's items have no role. */
const CALL_START = ',{"type":"function_call",';
const LISTS = ["messages", "input", "contents"];

/** The start of a request, up to the end of one of its messages. */
interface Prefix {
  bytes: Buffer;
  /** The fields so far. */
  body: Body;
  /** The name of the field that lists the messages. */
  list: string;
  messages: unknown[];
}

const prefixes = new WeakMap<object, Prefix>();

const parse = (before: string, bytes: Buffer, after = ""): unknown =>
  parseJson(Buffer.concat([Buffer.from(before), bytes, Buffer.from(after)]));

/** Returns the position of the comma before the messages that may still change, or `from` if there is none past it. */
function findCut(bytes: Buffer, from: number): number {
  let rest = bytes.subarray(from);
  const start = rest.includes(CALL_START) ? CALL_START : MESSAGE_START;
  for (let count = 0; count < CHANGING_MESSAGES; count++) rest = rest.subarray(0, Math.max(0, rest.lastIndexOf(start)));
  return from + rest.length;
}

/** Parses a request's start. Throws unless it ends between two items of a list at the top. */
function firstPrefix(bytes: Buffer): Prefix | undefined {
  // The 0 lands in the list that is open, which shows which one that is.
  const body = asFields(parse("", bytes, ",0]}"));
  const list = LISTS.find((name) => Array.isArray(body[name]) && body[name].at(-1) === 0);
  return list ? { bytes, body, list, messages: (body[list] as unknown[]).slice(0, -1) } : undefined;
}

/** Parses a longer start of the same request. Throws unless it only adds whole messages. */
function longerPrefix(known: Prefix, bytes: Buffer): Prefix {
  const [, ...added] = parse("[0", bytes.subarray(known.bytes.length), "]") as unknown[];
  return { ...known, bytes, messages: [...known.messages, ...added] };
}

function parseInParts(conversation: object, bytes: Buffer): Body | undefined {
  const last = prefixes.get(conversation);
  const known = last?.bytes.equals(bytes.subarray(0, last.bytes.length)) ? last : undefined;
  const start = bytes.subarray(0, findCut(bytes, known?.bytes.length ?? 0));
  const prefix = known ? longerPrefix(known, start) : firstPrefix(start);
  if (!prefix) return undefined;
  prefixes.set(conversation, prefix);

  const { body, list, messages } = prefix;
  const rest = asFields(parse(`{"${list}":[0`, bytes.subarray(start.length)));
  const [marker, ...newest] = rest[list] as unknown[];
  // The 0 is gone if the request has the list a second time.
  return marker === 0 ? { ...body, ...rest, [list]: [...messages, ...newest] } : undefined;
}

/** Parses a model request. Its messages are shared with the conversation's later requests, so never change them. */
export function parseRequest(conversation: object, bytes: Buffer): Body {
  try {
    const body = bytes.length >= MIN_BYTES && parseInParts(conversation, bytes);
    if (body) return body;
  } catch {
    // The cut fell inside a message, or the request is not valid. Parsing it whole tells which.
  }
  return asFields(parseJson(bytes));
}
