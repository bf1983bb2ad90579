import { expect, test } from "vitest";
import { readPiped } from "./terminal.ts";

test("stdin is UTF-8, however it is cut into chunks, and loses its byte-order mark", async () => {
  const bytes = [...Buffer.from("\ufeffcafé 東京")].map((byte) => Buffer.of(byte));
  expect(await readPiped(bytes)).toBe("café 東京");
});

test.each([
  ["UTF-16", Buffer.from("\ufeffnotes", "utf16le")],
  ["Latin-1", Buffer.from("café au lait", "latin1")],
])("stdin in %s is refused, not garbled", async (_name, bytes) => {
  await expect(readPiped([bytes])).rejects.toThrow("utf-8");
});

test("endless stdin is refused", async () => {
  function* endless() {
    for (;;) yield Buffer.alloc(65_536, "y");
  }
  await expect(readPiped(endless())).rejects.toThrow("larger than 8 MiB");
});
