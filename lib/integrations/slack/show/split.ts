import { breakCodeFences } from "./mrkdwn.ts";

/** Slack splits a message of over 4,000 characters at an arbitrary point. */
export const MAX_MESSAGE_CHARACTERS = 3900;

/** A section of Slack markup: either prose or the content of a code block. */
export interface Piece {
  text: string;
  code?: boolean;
}

/** Slack knows only a fence of three backticks, so this cannot lengthen the fence as Markdown does. */
export const codeBlock = (text: string): string => `\`\`\`\n${text}\n\`\`\``;

/**
 * Finds where to cut a long text: at a line break, otherwise at a space, and never inside a link, entity or surrogate
 * pair.
 */
function cutAt(text: string, room: number): { end: number; next: number } {
  const line = text.lastIndexOf("\n", room);
  if (line > 0) return { end: line, next: line + 1 };
  const head = text.slice(0, room).replace(/<[^>]*$|&\w*$|[\ud800-\udbff]$/, "");
  const space = head.replace(/<[^>]*>/g, (link) => "x".repeat(link.length)).lastIndexOf(" ");
  const end = space > room / 2 ? space + 1 : head.length || room;
  return { end, next: end };
}

/** Splits a piece into parts that each fit in a message. Each part of a code block gets its own fences. */
function* partsOf({ text, code }: Piece, limit: number): Generator<string> {
  const wrap = code ? codeBlock : String;
  const room = limit - wrap("").length;
  // Adjacent code spans can put enough backticks together to form a fence.
  for (let rest = breakCodeFences(text); rest !== ""; ) {
    const { end, next } = rest.length > room ? cutAt(rest, room) : { end: room, next: room };
    if (rest.slice(0, end).trim() !== "") yield wrap(rest.slice(0, end));
    rest = rest.slice(next);
  }
}

/** Packs pieces into as few messages as possible, and stops after `most` messages. */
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
