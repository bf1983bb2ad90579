import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { AppError } from "#core/errors.ts";
import { cliCommand } from "#core/program.ts";
import type { Server } from "./protocol.ts";

export const loginFile = (): string =>
  join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "switchboard/login.json");

/** Returns the remote server that `login --url` stored, if there is one. */
export function readStoredLogin(): Server | undefined {
  const file = loginFile();
  if (!existsSync(file)) return undefined;
  try {
    const { url, token } = JSON.parse(readFileSync(file, "utf8"));
    return { url: new URL(url).href.replace(/\/+$/, ""), token: token.trim() };
  } catch {
    // Going on would run the command on this machine, which is not where the person thinks that it runs.
    throw new AppError("setup", `Cannot read the login in ${file}. Run ${cliCommand("logout")}, and log in again.`);
  }
}

/** Whether these words change the stored login. They must work while the stored server cannot be reached. */
export const changesLogin = ([first, second = ""]: readonly string[]): boolean =>
  first === "logout" || (first === "login" && /^--url(=|$)/.test(second));
