// Models see decoded text, so these functions carry over what they cannot see: the encoding, mark and line endings.
import { isUtf8 } from "node:buffer";
import { type Encoding, encodingOf } from "#core/encoding.ts";
import { AppError } from "#core/errors.ts";

const MARK = "\ufeff";
/** Git looks at this much of a file to tell whether it is binary. */
const SNIFFED_BYTES = 8000;

export interface TextFile {
  /** The text, with its byte-order mark if it has one. */
  text: string;
  encoding: Encoding;
}

export const isUtf32 = (bytes: Buffer): boolean => ["fffe0000", "0000feff"].includes(bytes.toString("hex", 0, 4));

export function isBinary(bytes: Buffer): boolean {
  return isUtf32(bytes) || (encodingOf(bytes) === "utf-8" && bytes.subarray(0, SNIFFED_BYTES).includes(0));
}

export function encodeText({ text, encoding }: TextFile): Buffer {
  if (encoding === "utf-8") return Buffer.from(text);
  const bytes = Buffer.from(text.startsWith(MARK) ? text : MARK + text, "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}

/** Decodes a file that is about to be changed. Refuses one whose bytes would not survive being written back. */
export function decodeForChange(bytes: Buffer, path: string): TextFile {
  const encoding = encodingOf(bytes);
  const file = { text: new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes), encoding };
  if (encoding === "utf-8" ? isUtf8(bytes) : !isUtf32(bytes) && encodeText(file).equals(bytes)) return file;
  throw new AppError("invalid", `${path} is not UTF-8 or UTF-16, so this would damage it. Use the shell for it.`);
}

/** Splits text into lines and their endings. The last line may have no ending. */
function linesOf(text: string): { line: string; ending: string }[] {
  return (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((whole) => {
    // A copy of what `read` shows ends in the first half of the last CRLF.
    const line = whole.replace(/\r?\n?$/, "");
    return { line, ending: whole.slice(line.length) };
  });
}

/** Gives each line that the file already has its old ending, and each new line the file's usual one. */
function withEndingsOf(before: string, content: string): string {
  const [old, wanted] = [linesOf(before), linesOf(content)];
  const crlf = old.filter(({ ending }) => ending === "\r\n").length;
  const usual = crlf > old.filter(({ ending }) => ending === "\n").length ? "\r\n" : "\n";
  // The unchanged end is matched by position, because lines such as blank ones repeat.
  let shared = 0;
  while (shared < Math.min(old.length, wanted.length) && old.at(-1 - shared)?.line === wanted.at(-1 - shared)?.line)
    shared++;
  const earlier = Map.groupBy(old.slice(0, old.length - shared).reverse(), ({ line }) => line);
  return wanted
    .map(({ line, ending }, index) => {
      const fromEnd = index - wanted.length;
      const kept = (-fromEnd <= shared ? old.at(fromEnd) : earlier.get(line)?.pop())?.ending;
      if (ending === "\r\n") return line + ending;
      if (ending === "\n") return line + (kept?.endsWith("\n") ? kept : usual);
      // `read` does not show whether a file ends in a line break, so an unchanged last line keeps its own.
      return line + (shared > 0 ? kept : ending && usual);
    })
    .join("");
}

/** Returns a file's new content in the style of its old bytes, if it has any, and names what was kept of that style. */
export function replaceContent(
  bytes: Buffer | undefined,
  content: string,
  path: string,
): TextFile & { before: string; kept: string[] } {
  if (!bytes) return { before: "", text: content, encoding: "utf-8", kept: [] };
  if (isBinary(bytes))
    throw new AppError("invalid", `${path} is binary, or in an encoding that cannot be kept. Use the shell for it.`);
  const { text: before, encoding } = decodeForChange(bytes, path);
  const body = content.replace(/^\ufeff/, "");
  const lines = withEndingsOf(before.replace(/^\ufeff/, ""), body);
  const text = (before.startsWith(MARK) || content.startsWith(MARK) ? MARK : "") + lines;
  const kept = [
    ...(encoding === "utf-8" ? [] : ["UTF-16 encoding"]),
    ...(text.startsWith(MARK) && !content.startsWith(MARK) ? ["byte-order mark"] : []),
    ...(lines === body ? [] : ["line endings"]),
  ];
  return { before, text, encoding, kept };
}
