import { once } from "node:events";
import { chmodSync, closeSync, openSync, rmSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { Socket } from "node:net";
import { basename } from "node:path";
import { PROXY_SOCKET } from "./exec/protocol.ts";

/** Each one costs the server a descriptor or two, which all runs share. */
const MAX_CONNECTIONS = 256;

/** Listens on the socket in `folder` that a sandbox has as its only way out. */
export async function listenOnSocket(folder: string): Promise<{ server: Server; close(): void }> {
  // A socket's path may have only 107 bytes, and a data folder's can be longer. The descriptor gives it a short one.
  const descriptor = openSync(folder, "r");
  const path = `/proc/self/fd/${descriptor}/${basename(PROXY_SOCKET)}`;
  rmSync(path, { force: true });
  const server = createServer({ requestTimeout: 0 }).listen(path);
  server.maxConnections = MAX_CONNECTIONS;
  // The server's own list loses a connection once it becomes a tunnel.
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  await once(server, "listening");
  chmodSync(path, 0o666);
  return {
    server,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
      closeSync(descriptor);
    },
  };
}
