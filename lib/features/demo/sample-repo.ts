import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BOT_IDENTITY } from "#machine/git/constants.ts";
import { git } from "#machine/git/git.ts";

export const BUGGY_LINE = '  return title.toLowerCase().replace(" ", "-");';
export const SAMPLE_PORT = 3000;

const SETTINGS = `environment:
  env: { PORT: "${SAMPLE_PORT}" }
  services:
    web: { command: node server.js, port: ${SAMPLE_PORT} }
checks: [npm test]
`;

const TESTS = `import assert from "node:assert/strict";
import test from "node:test";
import { slug } from "./slug.js";

test("joins two words", () => {
  assert.equal(slug("Hello World"), "hello-world");
});

test("joins every word", () => {
  assert.equal(slug("Ship it on Friday"), "ship-it-on-friday");
});
`;

const SERVER = `import { readFileSync } from "node:fs";
import { createServer } from "node:http";

createServer((request, response) => {
  const [file, type] = request.url === "/slug.js" ? ["slug.js", "text/javascript"] : ["index.html", "text/html"];
  response.writeHead(200, { "content-type": type }).end(readFileSync(file));
}).listen(process.env.PORT);
`;

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Field notes</title>
<style>
  body { margin: 0; padding: 32px 48px; background: #faf7f2; color: #27231d; font: 18px/1.4 sans-serif; }
  h1 { margin: 0 0 20px; font: bold 34px serif; }
  article { margin: 12px 0; padding: 14px 20px; background: white; border: 1px solid #e6dfd3; border-radius: 10px; }
  h2 { margin: 0 0 2px; font-size: 19px; }
  code { color: #a3480f; font-size: 16px; }
</style>
<h1>Field notes</h1>
<script type="module">
  import { slug } from "./slug.js";

  for (const title of ["Hello World", "Ship it on Friday", "Tips & Tricks"])
    document.body.insertAdjacentHTML("beforeend", \`<article><h2>\${title}</h2><code>/posts/\${slug(title)}</code></article>\`);
</script>
`;

const FILES = {
  ".switchboard.yaml": SETTINGS,
  "index.html": PAGE,
  "package.json": `${JSON.stringify({ name: "slug", type: "module", scripts: { test: "node --test --test-reporter=spec" } }, null, 2)}\n`,
  "server.js": SERVER,
  "slug.js": `/** Turns a title into the last part of its address. */\nexport function slug(title) {\n${BUGGY_LINE}\n}\n`,
  "slug.test.js": TESTS,
};

/** Creates a small web app with one failing test, and returns its path. */
export async function createSampleRepo(home: string): Promise<string> {
  const folder = join(home, "demo", "slug");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);
  await git(folder, ["init", "--quiet", "--initial-branch=main"]);
  await git(folder, ["add", "."]);
  await git(folder, ["-c", "commit.gpgSign=false", "commit", "--quiet", "--message=Add slug"], { env: BOT_IDENTITY });
  return folder;
}
