import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readEnv } from "#core/env.ts";
import { blackPng } from "#e2e/support/images.ts";
import { buildConfinement, makeFolders } from "#machine/sandbox/layout.ts";
import { Sandbox } from "#machine/sandbox/sandbox.ts";
import { bash } from "./bash.ts";
import { edit } from "./edit.ts";
import { read, readLineRange } from "./read.ts";
import { find, grep } from "./search.ts";
import { extractLinks } from "./web-fetch.ts";
import { write } from "./write.ts";

const folder = mkdtempSync(join(tmpdir(), "switchboard-tools-"));
makeFolders(folder);
const confinement = buildConfinement(readEnv(), { folder, readOnly: {}, env: {}, toolchains: [], hostPorts: [] });
const sandbox = new Sandbox(() => confinement, { maxProcesses: 100, maxMemoryMb: 1000, maxFileMb: 100 });
const use = (tool, input) =>
  tool.run(
    {
      workspace: { sandbox, skipHeadStart() {}, watchRefusals() {} },
      gate: { mayRead: (path) => !path.includes("secret"), mayChange: (_tool, path) => !path.includes("guarded") },
      attempt: { mode: "default", drafts: { setOutput() {} } },
      onRefused() {},
      config: { current: { sandbox: { maxCommandMinutes: 1 } } },
    },
    input,
  );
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
    "mkdir -p d/e; touch d/f; mkfifo pipe; truncate -s 17M large; printf 'a\\0' > fake.png; printf '\\x89PNG\\0' > damaged",
  );
  writeFileSync(onHost("picture"), blackPng(2, 2));
  writeFileSync(onHost("paper"), "%PDF-1.4\n%\xe2\xe3\n", "latin1");
  writeFileSync(onHost("wide"), Buffer.from("fffe000061000000", "hex"));
  expect((await use(read, { path: "d" })).output).toBe("e/\nf");
  expect((await use(read, { path: "picture" })).images).toMatchObject([{ mime: "image/png" }]);
  for (const [path, words] of Object.entries({
    "fake.png": "binary file",
    damaged: "is damaged",
    paper: "is a PDF",
    wide: "UTF-32",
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

test("a link does not lead a change past the rules", async () => {
  await shell("mkdir guarded; echo a > guarded/file; ln -s guarded side; ln -s guarded/file alias; echo a > plain");
  for (const [tool, input] of [
    [write, { path: "alias", content: "b" }],
    [write, { path: "side/new", content: "b" }],
    [edit, { path: "alias", edits: [{ oldText: "a", newText: "b" }] }],
    [edit, { path: "side/file", remove: true }],
    [edit, { path: "side/file", moveTo: "taken-out" }],
    [edit, { path: "plain", moveTo: "side/plain" }],
  ])
    await expect(use(tool, input)).rejects.toThrow("which a rule protects");
  await use(edit, { path: "alias", remove: true });
  expect((await shell("ls guarded; cat guarded/file")).output).toBe("file\na\n");
});

test("a move keeps the file's mode, and never replaces another file", async () => {
  await shell("echo run > script; chmod 755 script; echo mine > taken");
  await expect(use(edit, { path: "script", moveTo: "taken" })).rejects.toThrow("taken exists");
  await use(edit, { path: "script", moveTo: "bin/script" });
  expect([existsSync(onHost("script")), statSync(onHost("bin/script")).mode & 0o100]).toEqual([false, 0o100]);
});

test("a file that is not UTF-8 is shown with a note, and is neither edited nor replaced", async () => {
  writeFileSync(onHost("latin"), "café", "latin1");
  expect((await use(read, { path: "latin" })).output).toContain("not UTF-8");
  await expect(use(edit, { path: "latin", edits: [{ oldText: "caf", newText: "x" }] })).rejects.toThrow("not UTF-8");
  for (const tool of [write, edit])
    await expect(use(tool, { path: "latin", content: "caf\ufffd" })).rejects.toThrow("not UTF-8");
  await use(edit, { path: "latin", moveTo: "latin2" });
  expect(readFileSync(onHost("latin2"), "latin1")).toBe("café");
});

test.each([
  ["a mark", (text) => Buffer.from(`\ufeff${text}`)],
  ["CRLF", (text) => Buffer.from(text.replaceAll("\n", "\r\n"))],
  ["mixed endings", (text) => Buffer.from(text.replace("\n\n", "\r\n\r\n"))],
  ["no last line break", (text) => Buffer.from(text.trimEnd())],
  ["UTF-16LE", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le")],
  ["UTF-16BE", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
])("a file with %s changes only where it was asked to", async (_name, save) => {
  const [path, text] = ["styled", "café\n\nold\n\n😀\n"];
  await shell(`touch ${path}`);
  const after = async (tool, input) => {
    writeFileSync(onHost(path), save(text));
    await use(tool, { path, ...input });
    return readFileSync(onHost(path));
  };
  const changed = save(text.replace("old", "new"));
  expect(await after(edit, { edits: [{ oldText: "old", newText: "new" }] })).toEqual(changed);
  expect(await after(edit, { hunks: [{ after: [], oldLines: ["old"], newLines: ["new"] }] })).toEqual(changed);
  const { output } = await use(read, { path });
  expect(output.replaceAll("\r", "")).toBe("café\n\nnew\n\n😀");
  for (const content of [output, output.replaceAll("\r", "")])
    for (const tool of [write, edit]) expect(await after(tool, { content })).toEqual(changed);
});

test.each([30_000, 60_000])("a cut in %i bytes of output splits no character", async (size) => {
  for (const pad of ["", "a", "ab"]) {
    const text = `${pad}${"日".repeat(size / 3)}${pad}${"\n".repeat(2000)}`;
    writeFileSync(onHost("wide.txt"), text);
    expect((await use(bash, { command: "cat wide.txt" })).output).toMatch(/^[^\ufffd]*Output cut here[^\ufffd]*$/);
    expect((await use(read, { path: "wide.txt" })).output).not.toContain("\ufffd");
  }
});

test("a missing file's error names the readable files that may have been meant", async () => {
  await shell("mkdir -p near/deep; touch near/Widget.tsx near/deep/gadget.ts near/secret.txt");
  for (const [path, meant] of Object.entries({
    "near/widget.ts": "near/Widget.tsx",
    "near/Wdiget.tsx": "near/Widget.tsx",
    "lib/gadget.ts": "near/deep/gadget.ts",
  })) {
    await expect(use(read, { path })).rejects.toThrow(`Did you mean ${meant}?`);
    await expect(use(edit, { path, remove: true })).rejects.toThrow(`Did you mean ${meant}?`);
  }
  await expect(use(grep, { pattern: "a", path: "near/dep" })).rejects.toThrow("Did you mean near/deep");
  await expect(use(read, { path: "near/secrt.txt" })).rejects.toThrow(/secrt.txt.$/);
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

describe("in a repo", () => {
  const linesOf = async (tool, input) => (await use(tool, input)).output.split("\n");
  beforeAll(() =>
    shell(`mkdir repo; cd repo; git init -q; printf '*.log\\ndist/*\\n' > .gitignore; echo hidden.ts > .ignore
      mkdir -p web/src/a 'app/[post-id]' '{{name}}' dist nested
      echo 'call(pin[0]) + 1' | tee web/src/a/b.ts 'app/[post-id]/page.tsx' '{{name}}/x.py' hidden.ts kept.log \\
        skipped.log dist/out.js gone.ts ./-dash.md
      printf 'dos\\r\\n' > dos.txt; printf 'pin\\0' > binary; ln -s hidden.ts link.ts
      git add . && git add -f kept.log; rm gone.ts; echo pin > new.md`),
  );

  test("find and grep find what git does", async () => {
    const git = async (command) => (await shell(`cd repo; git ${command}`)).output.trim().split("\n").sort();
    const listed = (await git("ls-files -co --exclude-standard")).filter((name) => name !== "gone.ts");
    expect(await linesOf(find, { pattern: "*", path: "repo" })).toEqual(listed);
    const matched = (await linesOf(grep, { pattern: "pin", path: "repo" })).map((line) => line.split(":")[0].slice(5));
    expect(matched).toEqual([...(await git("grep -l pin")), "new.md"].sort());
  });

  test.each([
    ["repo/web", "src/**/*.ts", "src/a/b.ts"],
    ["repo/web", "repo/web/src/**", "src/a/b.ts"],
    ["repo/web", "/workspace/repo/*/src/?/[a-c].{js,ts}", "src/a/b.ts"],
    ["repo", "app/[post-id]/*.{ts,tsx}", "app/[post-id]/page.tsx"],
    ["repo", "{{name}}/*", "{{name}}/x.py"],
    ["repo", "src/*.ts", "web/src/a/b.ts"],
    ["repo", "web/", "web/src/a/b.ts"],
    ["repo/dist", "*.js", "out.js"],
    ["repo/app", "!*.ts", "[post-id]/page.tsx"],
  ])("under %s, the glob %s selects %s in both tools", async (path, glob, file) => {
    const withoutNotes = (lines) => lines.filter((line) => line && !line.startsWith("[The"));
    expect(withoutNotes(await linesOf(find, { path, pattern: glob }))).toEqual([file]);
    expect(withoutNotes(await linesOf(grep, { path, glob, pattern: "pin" }))).toEqual([
      `${path}/${file}:1:call(pin[0]) + 1`,
    ]);
  });

  test.each([
    ["call(pin[0])", "plain text"],
    ["call(", "plain text"],
    ["call(.*)\\|absent", "git grep"],
    ["^dos$", "CRLF"],
  ])("the pattern %s finds its line, with a note", async (pattern, note) => {
    expect((await use(grep, { pattern, path: "repo" })).output).toMatch(new RegExp(`^repo/.*:1:.*${note}`, "s"));
  });

  test("an empty result says what was not searched", async () => {
    expect((await use(find, { pattern: "skipped.log" })).output).toMatch(/^No matches.*git ignores/s);
    expect((await use(grep, { pattern: "pin", glob: "*.rs" })).output).toContain("No file matches the glob");
  });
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
