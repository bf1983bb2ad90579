// The CLI's fast path. It is bundled separately, imports little, and runs on whichever Node is on PATH.
import { existsSync, readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { dataFolder } from "#core/env.ts";
import { readLines } from "#core/json-lines.ts";
import { wantsHelp } from "./options.ts";
import { headersFor, responseError } from "./post.ts";
import { SIGNAL_EXIT_CODES } from "./progress-line.ts";
import { type Invocation, type LocalServer, localServerFile, type Server } from "./protocol.ts";
import { changesLogin, readStoredLogin } from "./stored-login.ts";
import { invocationOf, runInvocation, type Send } from "./terminal.ts";

function localServer(): Server | undefined {
  const file = localServerFile(dataFolder());
  if (!existsSync(file)) return undefined;
  try {
    const server: LocalServer = JSON.parse(readFileSync(file, "utf8"));
    process.kill(server.pid, 0);
    return server;
  } catch {
    // The file was left behind by a server that was killed.
    return undefined;
  }
}

/** Returns the server that CLI commands should go to, if there is one. */
export function findServer(): Server | undefined {
  const { SWITCHBOARD_URL: url, SWITCHBOARD_TOKEN: token } = process.env;
  if (url) return { url: url.trim().replace(/\/+$/, ""), token: token?.trim() ?? "" };
  // Naming a data folder means the server on this machine.
  const found = (process.env.SWITCHBOARD_HOME ? undefined : readStoredLogin()) ?? localServer();
  return found && { url: found.url, token: token?.trim() || found.token };
}

/** Whether a command that runs in this process starts no node here, and so needs neither the pages nor a sandbox. */
export function isClientOnly(argv: string[]): boolean {
  const isHelp = argv.length === 0 || argv[0] === "help" || wantsHelp(argv);
  return isHelp || changesLogin(argv) || findServer()?.url !== localServer()?.url;
}

/** Uses `node:http` rather than `post`, because loading `fetch` would slow down every command. */
function sendTo(server: Server): Send {
  const { url } = server;
  return async (invocation, onFrame) => {
    const { request } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(`${url}/api/cli`, { method: "POST", headers: headersFor(server), agent: false }, resolve)
        .on("error", reject)
        .end(JSON.stringify(invocation));
    });
    if (response.statusCode !== 200) {
      onFrame({ err: (await responseError(url, response.statusCode, json(response))).message });
      return onFrame({ exit: response.statusCode === 400 || response.statusCode === 413 ? 2 : 1 });
    }
    readLines(response, onFrame);
    await new Promise((resolve) => response.on("error", resolve).on("close", resolve));
  };
}

/** Ctrl-C ends only this process, and a person who was not told would think that the spending had stopped. */
function explainInterrupt({ program }: Invocation): (id: string) => void {
  return (id) => {
    process.once("exit", (code) => {
      if (code === SIGNAL_EXIT_CODES.SIGINT)
        console.error(
          `\nThe run goes on. To follow or stop it:\n  ${program} runs watch ${id}\n  ${program} runs stop ${id}`,
        );
    });
  };
}

/** Runs the command on a running server. Returns false if there is no server, or if the command must run locally. */
export async function tryServer(argv: string[]): Promise<boolean> {
  if (changesLogin(argv)) return false;
  let server: Server | undefined;
  try {
    server = findServer();
    // A shell runs this script at every start, so it must not come from another machine.
    if (argv.find((word) => !word.startsWith("-")) === "completion" && server?.url !== localServer()?.url) return false;
    if (!server) return false;
    const invocation = invocationOf(argv);
    const ending = await runInvocation(sendTo(server), invocation, explainInterrupt(invocation));
    if (ending !== "local") process.exitCode = ending;
    return ending !== "local";
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const isLocal = server?.url === localServer()?.url && !process.env.SWITCHBOARD_URL;
    if (code === "ECONNREFUSED" && isLocal) return false;
    console.error(server ? `Cannot reach ${server.url}: ${message || code}` : message);
    process.exitCode = 1;
    return true;
  }
}
