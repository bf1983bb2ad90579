// An HTTP API client, for programs that run in the CLI's process and need a running server.

import { AppError, isAppError } from "#core/errors.ts";
import { cliCommand } from "#core/program.ts";
import { findServer } from "./client.ts";
import { post } from "./post.ts";

export const NO_SERVER =
  `No Switchboard server is running. Start one with ${cliCommand("start")}, or set SWITCHBOARD_URL and ` +
  "SWITCHBOARD_TOKEN in this program's environment.";

/** Posts to an API route. The server is looked up each time, because a restart changes the local server's token. */
export async function send(route: string, input: unknown, signal?: AbortSignal): Promise<Response> {
  const server = findServer();
  if (!server) throw new AppError("unavailable", NO_SERVER);
  return post(server, route, input, signal).catch((error) => {
    if (!isAppError(error) || error.code !== "unauthenticated") throw error;
    throw new AppError(error.code, `${server.url} wants a valid SWITCHBOARD_TOKEN. \`tokens create\` makes one.`);
  });
}

export async function call<Result>(command: string, input: object = {}): Promise<Result> {
  return (await send(command, input)).json();
}
