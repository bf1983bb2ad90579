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
import type { RemoteServer } from "./types.ts";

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

/** A redirect is followed only within the origin, so that credentials never go to a host that nobody approved. */
export function overHttp({ type, url, headers, auth }: RemoteServer): Transport {
  const options = { requestInit: { headers }, authProvider: auth, redirectPolicy: "same-origin" as const };
  const address = new URL(url);
  return type === "sse"
    ? new SSEClientTransport(address, options)
    : new StreamableHTTPClientTransport(address, options);
}

export async function transportFor(
  context: RunContext,
  server: McpServer,
  onExit: (why: string) => void,
): Promise<Transport> {
  if (server.type !== "stdio") return overHttp(server);
  const { argv, cwd, env } = server;
  return overStdio((await sandboxOf(context)).spawn({ argv, cwd, env }), onExit);
}
