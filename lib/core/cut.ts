// Cuts text without splitting a character, which would leave U+FFFD in its place.

const MAX_CONTINUATION_BYTES = 3;

const isContinuation = (byte = 0): boolean => (byte & 0xc0) === 0x80;

/** Returns the start of UTF-8 text, in at most `maxBytes` bytes. */
export function firstBytes(bytes: Buffer, maxBytes: number): Buffer {
  let end = Math.floor(maxBytes);
  for (let left = MAX_CONTINUATION_BYTES; left > 0 && end > 0 && isContinuation(bytes[end]); left--) end--;
  return bytes.subarray(0, end);
}

/** Returns the end of UTF-8 text, in at most `maxBytes` bytes. */
export function lastBytes(bytes: Buffer, maxBytes: number): Buffer {
  let start = Math.max(0, bytes.length - Math.floor(maxBytes));
  for (let left = MAX_CONTINUATION_BYTES; left > 0 && isContinuation(bytes[start]); left--) start++;
  return bytes.subarray(start);
}

/** Like `text.slice`, but a position inside a surrogate pair moves to the start of the pair. */
export function sliceText(text: string, start: number, end: number = text.length): string {
  function boundary(position: number): number {
    const index = position < 0 ? Math.max(0, text.length + position) : position;
    return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
  }
  return text.slice(boundary(start), boundary(end));
}
