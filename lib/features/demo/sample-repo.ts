import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BOT_IDENTITY } from "#machine/git/constants.ts";
import { git } from "#machine/git/git.ts";

export const BUGGY_LINE = '  return title.toLowerCase().replace(" ", "-");';

const FILES = {
  "package.json": `${JSON.stringify({ name: "slug", type: "module", scripts: { test: "node --test" } }, null, 2)}\n`,
  "slug.js": `/** Turns a title into the last part of its address. */\nexport function slug(title) {\n${BUGGY_LINE}\n}\n`,
  "slug.test.js": `import assert from "node:assert/strict";
import test from "node:test";
import { slug } from "./slug.js";

test("joins two words", () => {
  assert.equal(slug("Hello World"), "hello-world");
});

test("joins every word", () => {
  assert.equal(slug("Ship it on Friday"), "ship-it-on-friday");
});
`,
};

/** Creates a small repo with one failing test, and returns its path. */
export async function createSampleRepo(home: string): Promise<string> {
  const folder = join(home, "demo", "slug");
  if (existsSync(folder)) rmSync(folder, { recursive: true });
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);
  await git(folder, ["init", "--quiet", "--initial-branch=main"]);
  await git(folder, ["add", "."]);
  await git(folder, ["-c", "commit.gpgSign=false", "commit", "--quiet", "--message=Add slug"], { env: BOT_IDENTITY });
  return folder;
}
