#!/usr/bin/env node
// Everything in bin/ is plain JavaScript, because it runs on Node 20 before anything is installed.
import { existsSync, readFileSync } from "node:fs";

const args = process.argv.slice(2);

if (args.join() === "--version") {
  console.log(JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).version);
  process.exit();
}

/** Loads the CLI's client from a checkout's build or from an installed package. */
async function loadClient() {
  const file = ["../dist", "../packed/dist"]
    .map((path) => new URL(`${path}/client.js`, import.meta.url))
    .find(existsSync);
  return file && import(file.href);
}

const isSetup = args.join() === "setup";
const isForServer = isSetup || args[0] === "start";
let client = isForServer ? undefined : await loadClient();
if (!isForServer && !client) {
  // In a new clone, only the client can tell whether the command is meant for a remote server.
  await (await import("./setup/prepare.js")).prepare({ builds: ["server"], sandbox: false });
  client = await loadClient();
}

// A command that a running server can handle skips set-up, which keeps it fast.
if (!(await client?.tryServer(args))) {
  const [{ prepare, runWithNode }, { bundled }] = await Promise.all([
    import("./setup/prepare.js"),
    import("./setup/shell.js"),
  ]);
  // A clone that has just been updated still has the client of its last build, which may lack this function.
  const node = await prepare(
    client?.isClientOnly?.(args) ? { builds: ["server"], sandbox: false } : { retry: isSetup },
  );
  if (!isSetup) await runWithNode(node, bundled("cli.js"), args);
}
