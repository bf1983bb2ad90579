import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { password } from "@clack/prompts";
import { AppError, isAppError } from "#core/errors.ts";
import { stripControls } from "./controls.ts";
import { parseProgramOptions, wantsHelp } from "./options.ts";
import { post } from "./post.ts";
import { answerOf } from "./prompts.ts";
import { loginFile } from "./stored-login.ts";
import { readPiped } from "./terminal.ts";

const USAGE = `Usage: switchboard login --url <address>

Asks for an API token, or reads one from stdin, and stores it. Later commands go to that server, until \`switchboard logout\`.`;

/** People paste the address of whichever page they have open, or leave out the scheme. */
function serverAddress(typed: string): string {
  const scheme = /^(localhost|127(\.\d+){3}|\[::1\])([:/]|$)/.test(typed) ? "http" : "https";
  const url = URL.parse(typed.includes("://") ? typed : `${scheme}://${typed}`);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new AppError("invalid", `--url needs the server's address, such as https://switchboard.example.com.`);
  return url.origin;
}

async function readToken(url: string): Promise<string> {
  const message = `Paste an API token. You can create one at ${url}/settings`;
  const token = (await (process.stdin.isTTY ? answerOf(password({ message })) : readPiped(process.stdin)))?.trim();
  if (!token || /[^!-~]/.test(token))
    throw new AppError("invalid", `That is not a token. Create one at ${url}/settings.`);
  return token;
}

export async function logIn(args: string[]): Promise<number> {
  if (wantsHelp(args)) {
    console.log(USAGE);
    return 0;
  }
  const url = serverAddress(parseProgramOptions(args, { names: ["url"], usage: USAGE }).values.url?.trim() ?? "");
  const token = await readToken(url);
  const response = await post({ url, token }, "whoami", {}).catch((error) => {
    if (!isAppError(error) || error.code !== "unauthenticated") throw error;
    throw new AppError(error.code, `${url} did not accept that token, so nothing was stored.`);
  });
  const { name } = await response.json();
  const file = loginFile();
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // The mode applies only to a new file.
  rmSync(file, { force: true });
  writeFileSync(file, JSON.stringify({ url, token }), { mode: 0o600 });
  console.log(stripControls(`Logged in to ${url} as ${name}.`));
  const overriding = ["SWITCHBOARD_URL", "SWITCHBOARD_HOME"].find((variable) => process.env[variable]);
  if (overriding) console.error(`${overriding} is set, so commands will not use this login until you unset it.`);
  return 0;
}

export async function logOut(args: string[]): Promise<number> {
  if (args.length > 0) {
    console.log("Usage: switchboard logout\n\nForgets the login that `switchboard login --url` stored.");
    return wantsHelp(args) ? 0 : 2;
  }
  const wasStored = existsSync(loginFile());
  rmSync(loginFile(), { force: true });
  console.log(wasStored ? "Logged out. The token stays valid until you revoke it." : "No login was stored.");
  return 0;
}
