// Runs inside the host, then replaces itself with OpenCode 1. With an empty home folder, OpenCode 1 downloads its
// plugin package and ripgrep, and no setting stops that. A host needs neither, so we write placeholders for both.
import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

const PLACEHOLDERS = {
  ".config/opencode/node_modules/.keep": "",
  ".config/opencode/package-lock.json": JSON.stringify({
    packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
  }),
  ".cache/opencode/bin/rg": "",
};

for (const [name, content] of Object.entries(PLACEHOLDERS)) {
  const path = join(homedir(), name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

const command = process.argv.slice(2);
process.execve?.(command[0] ?? "", command, process.env);
