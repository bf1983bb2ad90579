import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { PROXY_PORT, PROXY_SOCKET } from "./protocol.ts";

async function relay(inside: Socket, port: number): Promise<void> {
  const outside = connect({ path: PROXY_SOCKET, allowHalfOpen: true });
  inside.on("error", () => outside.destroy());
  outside.on("error", () => inside.destroy());
  if (port !== PROXY_PORT) {
    outside.write(`CONNECT ${hosts.get(port)} HTTP/1.1\r\n\r\n`);
    const [first] = (await once(outside, "data")) as [Buffer];
    if (!first.toString("latin1").startsWith("HTTP/1.1 200")) return void inside.destroy(new Error("refused"));
    inside.write(first.subarray(first.indexOf("\r\n\r\n") + 4));
  }
  inside.pipe(outside).pipe(inside);
}

/** Programs never proxy loopback traffic, so each allowed port of the host's loopback is also opened in the sandbox. */
const hosts = new Map(process.argv.slice(2).map((host) => [Number(host.split(":").at(-1)), host]));

export async function dial(port: number, ticket: string): Promise<void> {
  if (port === PROXY_PORT || hosts.has(port)) throw new Error("This port leads out of the sandbox.");
  const open = async (host: string): Promise<Socket> => {
    const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
    await once(socket, "connect");
    return socket;
  };
  const inside = await open("127.0.0.1").catch(() => open("::1"));
  const outside = connect({ path: PROXY_SOCKET, allowHalfOpen: true });
  inside.on("error", () => outside.destroy());
  outside.on("error", () => inside.destroy());
  outside.write(`CONNECT ${ticket} HTTP/1.1\r\n\r\n`);
  inside.pipe(outside).pipe(inside);
}

export function startRelays(): Promise<unknown> {
  const listen = (port: number): Promise<unknown> => {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (inside) =>
      relay(inside, port).catch(() => inside.destroy()),
    );
    return once(server.listen(port, "127.0.0.1"), "listening");
  };
  // Failures are ignored, because listening on a port under 1024 needs privileges.
  return Promise.allSettled([...new Set([PROXY_PORT, ...hosts.keys()])].map(listen));
}
