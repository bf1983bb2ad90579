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

/** Packs pieces into as few messages as fit. A code block that spans two is closed in one and opened again in the next. */
export function split(pieces: readonly Piece[], limit: number = MAX_MESSAGE_CHARACTERS): string[] {
  const messages: string[] = [];
  for (const { text, code } of pieces) {
    const wrap = code ? fenced : String;
    const room = limit - wrap("").length;
    const parts: string[] = [];
    // Neighbouring spans can put backticks side by side.
    let rest = withoutFences(text);
    while (rest.length > room) {
      const { end, next } = cutAt(rest, room);
      parts.push(rest.slice(0, end));
      rest = rest.slice(next);
    }
    for (const [index, part] of [...parts, rest].entries()) {
      if (part.trim() === "") continue;
      const together = `${messages.at(-1)}\n\n${wrap(part)}`;
      if (index === 0 && messages.length > 0 && together.length <= limit) messages[messages.length - 1] = together;
      else messages.push(wrap(part));
    }
  }
  return messages;
}
