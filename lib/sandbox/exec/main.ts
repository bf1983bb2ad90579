// The exec server: the one long-lived process in a sandbox. Files are opened here, so a link can lead nowhere but inside.
import fs from "node:fs";
import { connect, createServer } from "node:net";
import { dirname } from "node:path";
import { readLines, writeLine } from "#core/json-lines.ts";
import { PROXY_PORT, PROXY_SOCKET, type ReadResult, type Reply, type Request } from "./protocol.ts";
import { run } from "./run.ts";

const running = new Map<number, AbortController>();

function read(path: string, maxBytes: number): ReadResult {
  const stats = fs.statSync(path);
  if (stats.isDirectory()) {
    const entries = fs.readdirSync(path, { withFileTypes: true });
    return { kind: "folder", names: entries.map((entry) => entry.name + (entry.isDirectory() ? "/" : "")) };
  }
  if (!stats.isFile()) throw new Error(`${path} is not a regular file`);
  return stats.size > maxBytes
    ? { kind: "large", size: stats.size }
    : { kind: "file", base64: fs.readFileSync(path, "base64") };
}

function write(path: string, base64: string, modeOf?: string): void {
  // Opening a pipe would block this process for good.
  if (fs.statSync(path, { throwIfNoEntry: false })?.isFIFO()) throw new Error(`${path} is not a regular file`);
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, base64, { encoding: "base64", mode: modeOf ? fs.statSync(modeOf).mode : undefined });
}

async function perform(request: Exclude<Request, { name: "abort" }>, signal: AbortSignal): Promise<unknown> {
  switch (request.name) {
    case "exec":
      return run(request.input, signal);
    case "read":
      return read(request.input.path, request.input.maxBytes);
    case "write":
      return write(request.input.path, request.input.base64, request.input.modeOf);
    case "remove":
      return fs.unlinkSync(request.input.path);
  }
}

async function answer(request: Request): Promise<void> {
  const { id } = request;
  if (request.name === "abort") return running.get(id)?.abort();
  const controller = new AbortController();
  running.set(id, controller);
  const reply: Reply = await perform(request, controller.signal).then(
    (result) => ({ id, result: result ?? null }),
    (error: NodeJS.ErrnoException) => ({ id, error: error.message, code: error.code }),
  );
  running.delete(id);
  writeLine(process.stdout, reply);
}

createServer({ allowHalfOpen: true, noDelay: true }, (inside) => {
  const outside = connect({ path: PROXY_SOCKET, allowHalfOpen: true });
  inside.on("error", () => outside.destroy()).pipe(outside);
  outside.on("error", () => inside.destroy()).pipe(inside);
}).listen(PROXY_PORT, "127.0.0.1", () => {
  readLines<Request>(process.stdin, answer);
  process.stdin.on("end", () => process.exit());
});
