import { execFileSync } from "node:child_process";
import { commit, createRepo, git } from "#e2e/support/files.ts";

/** A program that fills a folder with source files of 1 to 7 KB, 15 to a subfolder. No two are the same. */
const GENERATOR = `import { mkdirSync, writeFileSync } from "node:fs";
const [folder, count] = process.argv.slice(2);
for (let file = 0; file < count; file++) {
  const parent = folder + "/" + Math.floor(file / 15);
  const line = (_, index) => \`export const value\${index} = compute("\${Math.random().toString(36)}", \${file});\\n\`;
  mkdirSync(parent, { recursive: true });
  writeFileSync(parent + "/" + file + ".js", Array.from({ length: 20 + (file % 100) }, line).join(""));
}`;

/** The command that installs a generated project's dependencies. */
export const SETUP = "sh install.sh";

/** Creates a repo of this many files in `src`, whose setup puts `installed` more in `node_modules`. */
export function createProject(files: number, installed: number): string {
  const repo = createRepo({
    ".gitignore": "node_modules\n",
    "generate.mjs": GENERATOR,
    "install.sh": `node generate.mjs node_modules ${installed}\n`,
  });
  execFileSync(process.execPath, ["generate.mjs", "src", String(files)], { cwd: repo });
  commit(repo, {});
  git(repo, "repack", "-adq", "--window=0");
  return repo;
}
