import { Agent, type ClientRequestArgs, type IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { AppError } from "#core/errors.ts";
import { memoize } from "#core/memoize.ts";
import { dial } from "#machine/egress/dial.ts";
import type { Workspace } from "#machine/workspace/workspace.ts";

/** This is long enough for one page's requests, and shorter than any common server keeps an idle connection. */
const IDLE_MS = 1000;

/** Connects HTTP requests to the ports of a workspace's sandbox. */
class AppAgent extends Agent {
  private readonly workspace: Workspace;

  constructor(workspace: Workspace, keepAlive: boolean) {
    super({ keepAlive, timeout: IDLE_MS });
    this.workspace = workspace;
  }

  override createConnection(
    { port }: ClientRequestArgs,
    done?: (error: Error | null, socket: Duplex) => void,
  ): undefined {
    this.open(Number(port)).then(
      (socket) => done?.(null, socket),
      (error) => (done as (error: Error) => void)(error),
    );
  }

  private async open(port: number): Promise<Duplex> {
    const socket = await dial(await this.workspace.servedSandbox(), port).catch(() => {
      const advice = "Only the repo's services start again by themselves. Ask in the thread to start this one.";
      throw new AppError("unavailable", `Nothing is listening on port ${port}. ${advice}`);
    });
    // Otherwise a connection that the app has closed would stay among the idle ones.
    socket.allowHalfOpen = false;
    return socket;
  }
}

const sharingAgentOf = memoize((workspace: Workspace) => new AppAgent(workspace, true));

/**
 * A connection into a sandbox takes longer to open than to use, so plain reads share them. Other requests do not: they
 * are not safe to send twice, and an app could take a body that it has not read for the next visitor's request.
 */
export function mayShareConnection({ method, headers }: IncomingMessage): boolean {
  return method === "GET" && !["content-length", "transfer-encoding", "upgrade"].some((name) => name in headers);
}

export function agentFor(workspace: Workspace, isShared: boolean): Agent {
  return isShared ? sharingAgentOf(workspace) : new AppAgent(workspace, false);
}
