import {
  Client,
  ProtocolError,
  StreamableHTTPClientTransport,
  type Transport,
  type VersionNegotiationMode,
} from "@modelcontextprotocol/client";
import { unlessAborted } from "#core/abort.ts";
import { AppError } from "#core/errors.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { mask } from "#platform/record/mask.ts";
import type { McpServer } from "../plugin.ts";
import { describeFailure, httpStatusOf } from "./failure.ts";
import { overHttp, transportFor } from "./transport.ts";
import type { ListedTool, RemoteServer } from "./types.ts";

/** A stdio server gets longer, because it may need to download its package first. */
const CONNECT_MS = { stdio: 60_000, http: 15_000, sse: 15_000 };
const LIST_MS = 15_000;

async function close(client: Client): Promise<void> {
  if (client.transport instanceof StreamableHTTPClientTransport)
    await client.transport.terminateSession().catch(() => {});
  await client.close();
}

/**
 * Starts with the `initialize` handshake, and asks for the 2026 revision only if the server rejects that. The other
 * order would cost every older server a round trip, and some of them exit on a request that comes before `initialize`.
 */
async function openClient(newTransport: () => Promise<Transport>, signal: AbortSignal): Promise<Client> {
  async function open(mode: VersionNegotiationMode): Promise<Client> {
    const client = new Client({ name: "switchboard", version: "1" }, { versionNegotiation: { mode } });
    try {
      // The SDK's own timeout does not cover starting the transport.
      await unlessAborted(client.connect(await newTransport(), { signal }), signal);
      return client;
    } catch (error) {
      client.close().catch(() => {});
      throw error;
    }
  }
  return open("legacy").catch((error) => {
    const isRejected = error instanceof ProtocolError || [400, 404].includes(httpStatusOf(error) ?? 0);
    if (!isRejected) throw error;
    return open("auto");
  });
}

export async function listTools(client: Client, signal?: AbortSignal): Promise<ListedTool[]> {
  const { tools } = await client.listTools(undefined, { signal, timeout: LIST_MS });
  return tools.map(({ name, title, description, inputSchema }) => ({
    name,
    description: description ?? title ?? name,
    inputSchema,
  }));
}

/** Connects outside any run, lists the server's tools and disconnects. */
export async function listOnce(server: RemoteServer): Promise<ListedTool[]> {
  const client = await openClient(async () => overHttp(server), AbortSignal.timeout(CONNECT_MS[server.type]));
  return listTools(client).finally(() => void close(client).catch(() => {}));
}

/** Connects outside any run, calls one tool and disconnects. */
export async function callOnce(
  server: RemoteServer,
  call: Parameters<Client["callTool"]>[0],
  signal: AbortSignal,
): ReturnType<Client["callTool"]> {
  const client = await openClient(async () => overHttp(server), signal);
  return client.callTool(call, { signal }).finally(() => void close(client).catch(() => {}));
}

/** One run's connection to one MCP server. If the connection closes, the next call reconnects. */
export class Connection {
  private readonly context: RunContext;
  readonly server: McpServer | RemoteServer;
  private client?: Promise<Client>;
  /** Each process has its own, so that the exit of an earlier one is not blamed for a later failure. */
  private process: { whyGone?: string } = {};

  constructor(context: RunContext, server: McpServer | RemoteServer) {
    this.context = context;
    this.server = server;
    context.attempt.onClose(() => void this.client?.then(close).catch(() => {}));
  }

  /** Runs `work` with a connected client. Any failure is thrown as an `AppError` that names the server. */
  async use<Result>(work: (client: Client) => Promise<Result>): Promise<Result> {
    try {
      this.client ??= this.connect();
      return await work(await this.client);
    } catch (error) {
      const why = this.process.whyGone ?? describeFailure(error);
      // A 404 means that the server has forgotten the session, so reconnect on the next call.
      if (httpStatusOf(error) === 404) this.client = undefined;
      throw new AppError("unavailable", mask(`The MCP server ${this.server.name} failed: ${why}`).slice(0, 2000));
    }
  }

  private async connect(): Promise<Client> {
    const { context, server } = this;
    const newTransport = (): Promise<Transport> => {
      const process: Connection["process"] = {};
      this.process = process;
      return transportFor(context, server, (why) => {
        process.whyGone = why;
      });
    };
    try {
      const signal = AbortSignal.any([context.attempt.signal, AbortSignal.timeout(CONNECT_MS[server.type])]);
      const client = await openClient(newTransport, signal);
      client.onclose = () => {
        this.client = undefined;
      };
      return client;
    } catch (error) {
      this.client = undefined;
      throw error;
    }
  }
}
