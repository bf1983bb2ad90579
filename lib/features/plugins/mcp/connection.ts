import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { z } from "zod";
import { unlessAborted } from "#core/abort.ts";
import { AppError, messageOf } from "#core/errors.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { mask } from "#platform/record/mask.ts";
import type { McpServer } from "../plugin.ts";
import { transportFor } from "./transport.ts";

/** A stdio server gets longer, because it may need to download its package first. */
const CONNECT_MS = { stdio: 60_000, http: 15_000, sse: 15_000 };

const errorDetails = z
  .object({
    cause: z.object({ message: z.string() }).optional().catch(undefined),
    status: z.number().optional().catch(undefined),
  })
  .catch({});

async function close(client: Client): Promise<void> {
  if (client.transport instanceof StreamableHTTPClientTransport)
    await client.transport.terminateSession().catch(() => {});
  await client.close();
}

/** One run's connection to one MCP server. If the connection closes, the next call reconnects. */
export class Connection {
  private readonly context: RunContext;
  private readonly server: McpServer;
  private client?: Promise<Client>;
  private whyGone?: string;

  constructor(context: RunContext, server: McpServer) {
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
      const { cause, status } = errorDetails.parse(error);
      const why =
        this.whyGone ?? [messageOf(error), cause?.message, status && `(HTTP ${status})`].filter(Boolean).join(" ");
      // A 404 means that the server has forgotten the session, so reconnect on the next call.
      if (status === 404) this.client = undefined;
      throw new AppError("unavailable", mask(`The MCP server ${this.server.name} failed: ${why}`).slice(0, 2000));
    }
  }

  private async connect(): Promise<Client> {
    const { context, server } = this;
    const client = new Client({ name: "switchboard", version: "1" });
    this.whyGone = undefined;
    try {
      const transport = await transportFor(context, server, (why) => {
        this.whyGone = why;
      });
      // The SDK's own timeout does not cover starting the transport.
      const signal = AbortSignal.any([context.attempt.signal, AbortSignal.timeout(CONNECT_MS[server.type])]);
      await unlessAborted(client.connect(transport, { signal }), signal);
      client.onclose = () => {
        this.client = undefined;
      };
      return client;
    } catch (error) {
      this.client = undefined;
      client.close().catch(() => {});
      throw error;
    }
  }
}
