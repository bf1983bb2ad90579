import { once } from "node:events";
import { chmodSync, closeSync, openSync, rmSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { Socket } from "node:net";
import { basename } from "node:path";
import { PROXY_SOCKET } from "./exec/protocol.ts";

/** Each connection costs the server one or two file descriptors, which all runs share. */
const MAX_CONNECTIONS = 256;

/** Listens on the socket in `folder`, which is a sandbox's only network access. */
export async function listenOnSocket(folder: string): Promise<{ server: Server; close(): void }> {
  // A socket's path is limited to 107 bytes, and the data folder's may be longer. The descriptor provides a short path.
  const descriptor = openSync(folder, "r");
  const path = `/proc/self/fd/${descriptor}/${basename(PROXY_SOCKET)}`;
  rmSync(path, { force: true });
  const server = createServer({ requestTimeout: 0 }).listen(path);
  server.maxConnections = MAX_CONNECTIONS;
  // The HTTP server stops tracking a connection once it becomes a tunnel, so sockets are tracked here.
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
