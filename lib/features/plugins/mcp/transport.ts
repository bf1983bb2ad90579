import {
  ReadBuffer,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import type { RunContext } from "#engine/runs/hooks.ts";
import type { SandboxProcess } from "#machine/sandbox/sandbox.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import type { McpServer } from "../plugin.ts";

/** A transport to a process in the sandbox. The SDK's stdio transport would start the program on the host. */
function overStdio(child: SandboxProcess, onExit: (why: string) => void): Transport {
  const buffer = new ReadBuffer();
  const transport: Transport = {
    async start() {
      child.stdout.on("data", (chunk: Buffer) => {
        try {
          buffer.append(chunk);
          for (let message = buffer.readMessage(); message; message = buffer.readMessage())
            transport.onmessage?.(message);
        } catch (error) {
          transport.onerror?.(error as Error);
          child.kill();
        }
      });
      child.exited.then(({ exitCode, stderr }) => {
        onExit(
          `It ${exitCode === null ? "stopped" : `exited with code ${exitCode}`}. ${stderr.trim().slice(-500)}`.trim(),
        );
        transport.onclose?.();
      });
    },
    send: async (message) => void child.stdin.write(serializeMessage(message)),
    close: async () => child.kill(),
  };
  return transport;
}

/** Redirects are refused, because they would send the server's credentials to a URL that nobody approved. */
const withoutRedirects: typeof fetch = (url, init) => fetch(url, { ...init, redirect: "error" });

export async function transportFor(
  context: RunContext,
  server: McpServer,
  onExit: (why: string) => void,
): Promise<Transport> {
  if (server.type === "stdio") {
    const { argv, cwd, env } = server;
    return overStdio((await sandboxOf(context)).spawn({ argv, cwd, env }), onExit);
  }
  const options = { requestInit: { headers: server.headers }, fetch: withoutRedirects };
  const url = new URL(server.url);
  return server.type === "sse" ? new SSEClientTransport(url, options) : new StreamableHTTPClientTransport(url, options);
}
