import { expect, test } from "vitest";
import { parseChangedFiles } from "./files.ts";

test("reads renames, modes, binary files and odd names", () => {
  const output = [
    ":100644 100755 a1 a1 M\0run.sh\0",
    ":100644 100644 b1 b2 R087\0old\tname\0new\nname\0",
    ":000000 100644 00 c1 A\0logo.png\0",
    ":100644 000000 d1 00 D\0:gone\0",
    "0\t0\trun.sh\0",
    "2\t1\t\0old\tname\0new\nname\0",
    "-\t-\tlogo.png\0",
    "0\t3\t:gone\0",
  ].join("");
  expect(parseChangedFiles(output)).toMatchObject([
    { path: "run.sh", before: { mode: "100644" }, after: { mode: "100755" } },
    { path: "new\nname", before: { path: "old\tname", blob: "b1" }, added: 2, removed: 1 },
    { path: "logo.png", before: undefined, isBinary: true },
    { path: ":gone", after: undefined, removed: 3, isBinary: false },
  ]);
});
