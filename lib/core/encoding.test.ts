import { expect, test } from "vitest";
import { decodeText } from "./encoding.ts";

const text = "Café 日本 😀\r\n";

test.each([
  ["UTF-8", Buffer.from(text)],
  ["UTF-8 with a mark", Buffer.from(`\ufeff${text}`)],
  ["UTF-16LE", Buffer.from(`\ufeff${text}`, "utf16le")],
  ["UTF-16BE", Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
])("%s is decoded", (_name, bytes) => expect(decodeText(bytes)).toBe(text));
