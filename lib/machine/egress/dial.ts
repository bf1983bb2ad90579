// Connects the server to a port inside a sandbox. A sandbox has no network, so its exec server calls back on the proxy's
// socket, and names a ticket that only it was given.
import type { Duplex } from "node:stream";
import { AppError } from "#core/errors.ts";
import { newSecret } from "#core/ids.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";

const TIMEOUT_MS = 10_000;

const waiting = new Map<string, (socket: Duplex) => void>();

/** Takes a CONNECT that names a ticket. Returns false for any other. */
export function acceptDial(ticket: string, socket: Duplex, head: Buffer): boolean {
  const accept = waiting.get(ticket);
  if (!accept) return false;
  waiting.delete(ticket);
  socket.unshift(head);
  accept(socket);
  return true;
}

/** Rejects if nothing in the sandbox listens on the port. */
export function dial(sandbox: Sandbox, port: number): Promise<Duplex> {
  const ticket = `${Buffer.from(newSecret(), "base64url").toString("hex")}:1`;
  const { promise, resolve, reject } = Promise.withResolvers<Duplex>();
  const fail = (): void => reject(new AppError("unavailable", `Nothing in the sandbox is listening on port ${port}.`));
  const timer = setTimeout(fail, TIMEOUT_MS);
  waiting.set(ticket, resolve);
  sandbox.call("dial", { port, ticket }).catch(fail);
  return promise.finally(() => {
    clearTimeout(timer);
    waiting.delete(ticket);
  });
}
