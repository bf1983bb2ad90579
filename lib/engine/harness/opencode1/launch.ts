// Runs inside the host, and becomes OpenCode 1. With an empty home, that would fetch its plugin package from npm and
// ripgrep from GitHub, and no setting stops it. A host needs neither, so its home says that both are there.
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
