#!/usr/bin/env node
// Everything in bin/ is plain JavaScript, because it runs on Node 20 before anything is installed.
import { existsSync, readFileSync } from "node:fs";

const args = process.argv.slice(2);
const client = new URL("../dist/client.js", import.meta.url);

if (args.join() === "--version") {
  console.log(JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).version);
  process.exit();
}

// A command that a running server can handle skips set-up, which keeps it fast.
const served = existsSync(client) && (await (await import(client.href)).tryServer(args));
if (!served) {
  const { prepare, runWithNode } = await import("./setup/prepare.js");
  const isSetup = args.join() === "setup";
  const node = await prepare({ retry: isSetup });
  if (!isSetup) await runWithNode(node, "dist/cli.js", args);
}
