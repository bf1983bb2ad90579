export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

/** Returns the encoding that a byte-order mark declares. Text with no mark is taken to be UTF-8. */
export function encodingOf(bytes: Uint8Array): Encoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  return bytes[0] === 0xfe && bytes[1] === 0xff ? "utf-16be" : "utf-8";
}

/** Decodes a text file as UTF-8, or as UTF-16 if its byte-order mark says so. The mark is left out. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}
