// Every command that Switchboard prints must work as printed, also from a checkout that is not on the PATH.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, relative } from "node:path";
import { readEnv } from "./env.ts";
import { shellQuote } from "./shell-quote.ts";

export const PROGRAM = "switchboard";

/** npm and npx put such a folder on the PATH only for the program that they start. */
const isTemporary = (folder: string): boolean => folder.endsWith(join("node_modules", ".bin"));

const isInside = (path: string): boolean => !path.startsWith("..");
const quoted = (path: string): string => (/^[\w@./-]+$/.test(path) ? path : shellQuote(path));

/** Returns what to type on this machine to start the CLI. With `cwd`, it may be a path that works only from there. */
export function programName(cwd?: string): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  if (folders.some((folder) => folder && !isTemporary(folder) && existsSync(join(folder, PROGRAM)))) return PROGRAM;
  const { launcher } = readEnv({});
  // Windows cannot run the shell script.
  if (process.platform === "win32") return `node "${launcher}"`;
  const path = join(dirname(launcher), PROGRAM);
  if (cwd && isInside(relative(cwd, path))) return quoted(relative(cwd, path).replace(/^[^/]+$/, "./$&"));
  return isInside(relative(homedir(), path)) ? `~/${quoted(relative(homedir(), path))}` : quoted(path);
}

/** Returns what a user of this server types. One who reaches it from another machine has installed the CLI there. */
export function programNameForUsers({ urls }: { urls: { public: string } }): string {
  return ["localhost", "127.0.0.1", "[::1]"].includes(new URL(urls.public).hostname) ? programName() : PROGRAM;
}

/** Returns a command to run on this machine, in backticks, for use in a message. */
export const cliCommand = (words: string): string => `\`${programName()} ${words}\``;
