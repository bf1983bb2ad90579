import { withoutFences } from "./mrkdwn.ts";

/** Slack breaks up a message that is over 4,000 characters, wherever that falls. */
export const MAX_MESSAGE_CHARACTERS = 3900;

/** A stretch of Slack's markup: prose, or the inside of a code block. */
export interface Piece {
  text: string;
  code?: boolean;
}

export const fenced = (text: string): string => `\`\`\`\n${text}\n\`\`\``;

/** Where to cut a text that is too long: at a line's end, else at a space, and never inside a link, an entity or a character. */
function cutAt(text: string, room: number): { end: number; next: number } {
  const line = text.lastIndexOf("\n", room);
  if (line > 0) return { end: line, next: line + 1 };
  const head = text.slice(0, room).replace(/<[^>]*$|&\w*$|[\ud800-\udbff]$/, "");
  const space = head.replace(/<[^>]*>/g, (link) => "x".repeat(link.length)).lastIndexOf(" ");
  const end = space > room / 2 ? space + 1 : head.length || room;
  return { end, next: end };
}

/** The parts of one piece, each of which fits a message. A code block is closed in one and opened again in the next. */
function* partsOf({ text, code }: Piece, limit: number): Generator<string> {
  const wrap = code ? fenced : String;
  const room = limit - wrap("").length;
  // Neighbouring spans can put backticks side by side.
  for (let rest = withoutFences(text); rest !== ""; ) {
    const { end, next } = rest.length > room ? cutAt(rest, room) : { end: room, next: room };
    if (rest.slice(0, end).trim() !== "") yield wrap(rest.slice(0, end));
    rest = rest.slice(next);
  }
}

/** Packs pieces into as few messages as fit, and stops at the `most` that are wanted. */
export function split(
  pieces: readonly Piece[],
  { limit = MAX_MESSAGE_CHARACTERS, most = Number.POSITIVE_INFINITY }: { limit?: number; most?: number } = {},
): string[] {
  const messages: string[] = [];
  for (const piece of pieces) {
    let isFirst = true;
    for (const part of partsOf(piece, limit)) {
      const together = `${messages.at(-1)}\n\n${part}`;
      if (isFirst && messages.length > 0 && together.length <= limit) messages[messages.length - 1] = together;
      else if (messages.length === most) return messages;
      else messages.push(part);
      isFirst = false;
    }
  }
  return messages;
}
