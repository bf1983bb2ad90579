// Runs inside the host, and becomes OpenCode 1. Unless its empty home shows that the plugin package is installed,
// OpenCode fetches that from npm. Our plugin needs none of it.
import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const folder = join(homedir(), ".config/opencode");
mkdirSync(join(folder, "node_modules"), { recursive: true });
writeFileSync(
  join(folder, "package-lock.json"),
  JSON.stringify({ packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } }),
);

const command = process.argv.slice(2);
process.execve?.(command[0] ?? "", command, process.env);
