import { resolve } from "node:path";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { MODES } from "#core/constants.ts";
import { readEnv } from "#core/env.ts";
import { AppError, type ErrorCode, isAppError, messageOf } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { parseInput } from "#core/input.ts";
import { NO_SERVER } from "../cli/api.ts";
import { findServer } from "../cli/client.ts";
import { parseProgramOptions, wantsHelp } from "../cli/options.ts";
import { packageVersion } from "../http/version.ts";
import { Session } from "./session.ts";
import { rememberUnstarted } from "./unstarted.ts";

const USAGE = `Usage: switchboard acp [--repo <repo>] [--agent <agent>] [--channel <channel>]

Speaks the Agent Client Protocol on stdin and stdout. Give it to an editor as an agent's command.
The options apply to new threads. For the local admin, the repo is by default the editor's project.`;

const RPC_CODES: Partial<Record<ErrorCode, number>> = { invalid: -32602, not_found: -32002 };

/**
 * Rethrows errors as RPC errors. The SDK would report them as "Internal error", and an editor shows only the message.
 */
async function withRpcErrors<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw new RequestError((isAppError(error) && RPC_CODES[error.code]) || -32603, messageOf(error));
  }
}

export async function serveEditor(args: string[]): Promise<number> {
  if (wantsHelp(args)) {
    console.log(USAGE);
    return 0;
  }
  const { values } = parseProgramOptions(args, { names: ["repo", "agent", "channel"], usage: USAGE });
  const options = { ...values, repo: values.repo?.startsWith(".") ? resolve(values.repo) : values.repo };
  // Keep running without a server, so that the editor shows the fix when a session opens, and works once a server
  // starts.
  const hadServer = findServer() !== undefined;
  if (!hadServer) console.error(NO_SERVER);

  const sessions = new Map<string, { session: Session; closing: AbortController }>();
  function open(id: string, cwd: string): Session {
    sessions.get(id)?.closing.abort();
    const closing = new AbortController();
    const session = new Session(id, cwd, options, connection.client, closing.signal);
    sessions.set(id, { session, closing });
    return session;
  }
  function get(id: string): Session {
    const found = sessions.get(id);
    if (!found) throw new AppError("not_found", `There is no open session ${id}.`);
    return found.session;
  }

  const connection = agent({ name: "switchboard" })
    .onRequest("initialize", () => ({
      protocolVersion: PROTOCOL_VERSION,
      agentCapabilities: { loadSession: true, promptCapabilities: { image: true, embeddedContext: true } },
      agentInfo: { name: "switchboard", title: "Switchboard", version: packageVersion(readEnv()) },
      authMethods: [],
    }))
    .onRequest("session/new", ({ params }) =>
      withRpcErrors(async () => {
        const sessionId = newId("thr");
        const modes = await open(sessionId, params.cwd).modes();
        await rememberUnstarted(sessionId, {});
        return { sessionId, modes };
      }),
    )
    .onRequest("session/load", ({ params }) =>
      withRpcErrors(async () => {
        const session = open(params.sessionId, params.cwd);
        await session.load();
        return { modes: await session.modes() };
      }),
    )
    .onRequest("session/prompt", ({ params }) =>
      withRpcErrors(async () => ({ stopReason: await get(params.sessionId).prompt(params.prompt) })),
    )
    .onRequest("session/set_mode", ({ params }) =>
      withRpcErrors(() => get(params.sessionId).setMode(parseInput(z.enum(MODES), params.modeId))),
    )
    .onNotification("session/cancel", ({ params }) => withRpcErrors(() => get(params.sessionId).cancel()))
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>));

  await connection.closed;
  return hadServer || findServer() ? 0 : 2;
}
