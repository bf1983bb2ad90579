import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo, Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { IS_DEV } from "#core/env.ts";
import { AppError, messageOf } from "#core/errors.ts";

const PAGE_GRACE_MS = 3000;

export interface Handlers {
  request: RequestListener;
  upgrade(request: IncomingMessage, socket: Socket, head: Buffer): void;
}

export interface Listener {
  port: number;
  /** Requests wait until this is called. */
  serve(handlers: Handlers): void;
  /** Serves a connection that was accepted somewhere else. */
  accept(socket: Socket): void;
  close(): Promise<void>;
}

export async function listen(host: string, port: number): Promise<Listener> {
  const handler = Promise.withResolvers<Handlers>();
  const pages = new Set<Promise<unknown>>();
  function trackPage(response: ServerResponse): void {
    const sent: Promise<unknown> = new Promise((resolve) => response.once("close", resolve)).then(() =>
      pages.delete(sent),
    );
    pages.add(sent);
  }
  // Longer than any client keeps an idle connection, so that none is closed just as it is reused.
  const server = createServer({ keepAliveTimeout: 620_000, noDelay: true }, async (request, response) => {
    if (!server.listening) return void request.socket.destroy();
    if (!request.url?.startsWith("/api/")) trackPage(response);
    (await handler.promise).request(request, response);
  });
  server.on("upgrade", async (request, socket: Socket, head) => {
    socket.on("error", () => {});
    (await handler.promise).upgrade(request, socket, head);
  });
  await once(server.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    const inUse = `Port ${port} on ${host} is in use. Stop what is using it, or set PORT to another.`;
    throw new AppError(
      "setup",
      error.code === "EADDRINUSE"
        ? inUse
        : `Cannot listen on ${host}:${port}: ${messageOf(error)}. Check HOST and PORT.`,
    );
  });
  return {
    port: (server.address() as AddressInfo).port,
    serve: handler.resolve,
    accept(socket) {
      // The HTTP server would have set these on a connection of its own.
      socket.allowHalfOpen = true;
      server.emit("connection", socket.setNoDelay());
    },
    async close() {
      server.close();
      // A page that is cut off halfway turns into an error page, while one that gets no answer only tries again.
      await Promise.race([Promise.all(pages), sleep(PAGE_GRACE_MS, undefined, { ref: false })]);
      server.closeAllConnections();
    },
  };
}

export async function loadPages(root: string, hostname: string, port: number): Promise<Handlers> {
  Object.assign(process.env, { NODE_ENV: IS_DEV ? "development" : "production", NEXT_TELEMETRY_DISABLED: "1" });
  // Next would copy .env.local into the environment, where a reload could no longer change it.
  process.env.__NEXT_PROCESSED_ENV = "true";
  if (!IS_DEV) {
    // The build's own copy of the config, as in Next's standalone server. Compiling next.config.ts is slow.
    const built = JSON.parse(readFileSync(join(root, ".next/required-server-files.json"), "utf8"));
    process.env.__NEXT_PRIVATE_STANDALONE_CONFIG = JSON.stringify(built.config);
  }
  const next: typeof import("next").default = createRequire(import.meta.url)("next");
  // Next takes every upgrade on the server that it is given, so it gets one that hears only of its own.
  const httpServer = createServer();
  const app = next({ httpServer, dir: root, dev: IS_DEV, hostname, port, quiet: !IS_DEV });
  // Next prints its progress even when quiet, and stdout belongs to the command's output.
  const { log } = console;
  console.log = () => {};
  await app.prepare();
  console.log = log;
  return {
    request: app.getRequestHandler(),
    // Only the development server has a WebSocket.
    upgrade: (request, socket, head) =>
      (IS_DEV && httpServer.emit("upgrade", request, socket, head)) || socket.destroy(),
  };
}
