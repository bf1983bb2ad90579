import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readEnv } from "#core/env.ts";
import { buildConfinement, makeFolders } from "#machine/sandbox/layout.ts";
import { Sandbox } from "#machine/sandbox/sandbox.ts";
import { edit } from "./edit.ts";
import { read, readLineRange } from "./read.ts";
import { find, grep } from "./search.ts";
import { extractLinks } from "./web-fetch.ts";
import { write } from "./write.ts";

const folder = mkdtempSync(join(tmpdir(), "switchboard-tools-"));
makeFolders(folder);
const confinement = buildConfinement(readEnv(), { folder, readOnly: {}, env: {}, toolchains: [], hostPorts: [] });
const sandbox = new Sandbox(confinement, { maxProcesses: 100, maxMemoryMb: 1000, maxFileMb: 100 });
const use = (tool, input) =>
  tool.run({ workspace: { sandbox, skipHeadStart() {} }, gate: { mayRead: () => true } }, input);
const onHost = (path) => join(folder, "tree", path);
const shell = (script) => sandbox.call("exec", { argv: ["bash", "-c", script], timeoutMs: 20_000, maxBytes: 1000 });

afterAll(async () => {
  await sandbox.close();
  rmSync(folder, { recursive: true });
});

test("a page gives the next offset, and a line longer than a page is cut, not dropped", () => {
  expect(readLineRange("a\nb\nc\n", 2, 1).output).toBe("b\n\n[Lines 2 to 2 of 3. Use offset 3 to go on.]");
  expect(readLineRange("x\n".repeat(5000)).details).toEqual({ startLine: 1, lines: 1900 });
  expect(readLineRange("x".repeat(100_000)).output).toMatch(/^x{36000}\n\n\[Line 1 is cut: it is 100000 bytes/);
  expect(readLineRange("").output).toBe("(empty)");
  expect(() => readLineRange("a\n", 3)).toThrow("past the end");
});

test("read lists a folder, shows an image by its content, and names what it cannot show", async () => {
  await shell(
    "mkdir -p d/e; touch d/f; mkfifo pipe; truncate -s 17M large; printf 'a\\0' > fake.png; printf '\\x89PNG\\0' > picture",
  );
  expect((await use(read, { path: "d" })).output).toBe("e/\nf");
  expect((await use(read, { path: "picture" })).images).toMatchObject([{ mime: "image/png" }]);
  for (const [path, words] of Object.entries({
    "fake.png": "binary file",
    pipe: "not a regular file",
    large: "up to 16 MiB",
    none: "no file none",
  }))
    await expect(use(read, { path })).rejects.toThrow(words);
});

test("one bad change leaves every file as it was", async () => {
  await use(write, { path: "new/a", content: "one\n" });
  const changes = [
    { path: "new/a", edits: [{ oldText: "one", newText: "two" }] },
    { path: "missing", remove: true },
  ];
  await expect(use(edit, { changes })).rejects.toThrow("no file missing");
  await expect(use(edit, { changes: [changes[0], { path: "./new/a", remove: true }] })).rejects.toThrow("same file");
  expect(readFileSync(onHost("new/a"), "utf8")).toBe("one\n");
  expect((await use(edit, changes[0])).details.diff).toContain("-one\n+two\n");
});

test("an edit that would lose a change, make none, or outgrow the limit is refused", async () => {
  await shell("echo a b > real; ln -s real link");
  const to = (path, oldText, newText = "x") => ({ path, edits: [{ oldText, newText }] });
  await expect(use(edit, { changes: [to("real", "a"), to("link", "b")] })).rejects.toThrow("same file");
  await expect(use(edit, { path: "real", hunks: [] })).rejects.toThrow("No change to real");
  await expect(use(edit, to("real", "a", "x".repeat(17 * 2 ** 20)))).rejects.toThrow("up to 16 MiB");
  expect(readFileSync(onHost("real"), "utf8")).toBe("a b\n");
});

test("a move keeps the file's mode, and never replaces another file", async () => {
  await shell("echo run > script; chmod 755 script; echo mine > taken");
  await expect(use(edit, { path: "script", moveTo: "taken" })).rejects.toThrow("taken exists");
  await use(edit, { path: "script", moveTo: "bin/script" });
  expect([existsSync(onHost("script")), statSync(onHost("bin/script")).mode & 0o100]).toEqual([false, 0o100]);
});

test("a file that is not UTF-8 is not edited", async () => {
  writeFileSync(onHost("latin"), "café", "latin1");
  await expect(use(edit, { path: "latin", edits: [{ oldText: "caf", newText: "x" }] })).rejects.toThrow("not UTF-8");
});

test("a glob in grep leaves out what git ignores, unless the path leads there", async () => {
  await shell(
    "git init -q; echo built/ > .gitignore; mkdir -p pkg/built; echo needle | tee pkg/a.js pkg/built/b.js > 'pkg/c d.md'",
  );
  const found = async (input) => (await use(grep, { pattern: "needle", ...input })).output;
  for (const glob of ["**/*", "pkg/**", "./pkg/**"])
    expect(await found({ glob })).toBe("pkg/a.js:1:needle\npkg/c d.md:1:needle");
  expect(await found({ glob: "*.js", path: "pkg/built" })).toBe("pkg/built/b.js:1:needle");
  expect(await found({ glob: "*.js", path: "pkg/a.js" })).toBe("pkg/a.js:1:needle");
  await expect(found({ glob: "*.js", pattern: "(" })).rejects.toThrow("unclosed group");
});

test("a list that is cut for its size still says that it stopped at the limit", async () => {
  await shell(`mkdir many; cd many; touch ${"n".repeat(60)}{1..1100}`);
  expect((await use(find, { pattern: "many/*" })).output).toMatch(/Output cut here.*Only the first 1000 lines/s);
  expect((await use(find, { pattern: "many/*1100", limit: 1 })).output).toBe(`many/${"n".repeat(60)}1100`);
});

test.each([
  "See https://a.test/x.",
  "(https://a.test/x)",
  "<https://a.test/x|label>",
  "[x](https://A.test/x#top), then",
  "“https://a.test/x”",
  "[https://a.test](https://a.test/x)",
  "[https://a.test/x](https://b.test)",
  "请看https://a.test/x，然后修复。",
])("the link in %s is found", (text) => expect(extractLinks(text)).toContain("https://a.test/x"));

test("a link keeps its own brackets inside the sentence's", () => {
  expect(extractLinks("See [it](https://a.test/Go_(game)).")).toContain("https://a.test/Go_(game)");
});
