import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");

export const scratchFolder = (name = "t") => mkdtempSync(join(process.env.TEST_SCRATCH ?? tmpdir(), `${name}-`));

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

export function git(folder, ...args) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "gc.auto=0"];
  return execFileSync("git", [...identity, ...args], { cwd: folder, encoding: "utf8", stdio: "pipe" }).trim();
}

export function commit(folder, files, message = "Change files") {
  writeFiles(folder, files);
  git(folder, "add", "-A");
  git(folder, "commit", "-qm", message);
}

export const SAMPLE_FILES = {
  "README.md": "# Sample\n",
  "src/sum.js": "export const sum = (a, b) => a - b;\n",
  "check.mjs": 'import { sum } from "./src/sum.js";\nconsole.log(sum(2, 3) === 5 ? "check passed" : "check failed");\n',
  "package.json": '{ "type": "module" }\n',
};

/** Creates a repo with one commit and a working tree, and returns its path. */
export function createRepo(files = SAMPLE_FILES, branch = "main") {
  const folder = scratchFolder("repo");
  git(folder, "init", "-q", "-b", branch);
  commit(folder, files, "Start");
  return folder;
}

/** Returns the contents of a `SKILL.md` file. */
export const skill = (name, body) => `---\nname: ${name}\ndescription: All about ${name}\n---\n${body}\n`;
