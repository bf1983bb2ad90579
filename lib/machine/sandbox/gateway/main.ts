// The first program in a harness host, whose network holds nothing but its own loopback. It opens the server's port
// there and hands the listening socket to the server, so the harness reaches the server directly and nothing else.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer, type Server } from "node:net";
import type { ExposeRequest, GatewayOptions } from "./protocol.ts";

const { serverPort, command, isServer }: GatewayOptions = JSON.parse(process.argv[2] ?? "");
const [program = "", ...args] = command;

/** Forwards the connections of a socket that listens on the machine's loopback to the harness's port in here. */
function expose({ port }: ExposeRequest, listener: Server): void {
  listener.on("connection", (outside) => {
    const inside = connect({ host: "127.0.0.1", port, noDelay: true });
    outside.setNoDelay().on("error", () => inside.destroy());
    inside.on("error", () => outside.destroy());
    outside.pipe(inside).pipe(outside);
  });
  process.disconnect();
}

async function main(): Promise<void> {
  const listener = createServer().listen(serverPort, "127.0.0.1");
  await once(listener, "listening");
  await new Promise((resolve) => process.send?.("listening", listener, {}, resolve));
  listener.close();
  // Only Node is known to run here. If any other program could not, execve would end in a native stack trace.
  if (!isServer && program === process.execPath) return process.execve?.(program, command, process.env);
  process.once("message", (request, socket) => expose(request as ExposeRequest, socket as Server));
  const [code] = await once(spawn(program, args, { stdio: "inherit" }), "exit");
  process.exit(code ?? 1);
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
