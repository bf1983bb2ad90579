// The exec server: the one long-lived process in a sandbox.
import { unlinkSync } from "node:fs";
import { PassThrough } from "node:stream";
import { readLines, writeLine } from "#core/json-lines.ts";
import { read, realPath, write } from "./files.ts";
import type { Call, Reply, Request } from "./protocol.ts";
import { dial, startRelays } from "./relay.ts";
import { run, serve } from "./run.ts";
import { trimWhenIdle } from "./trim.ts";

interface Running {
  controller: AbortController;
  stdin: PassThrough;
}

const running = new Map<number, Running>();
const send = (reply: Reply): void => writeLine(process.stdout, reply);

async function perform({ id, name, input }: Call, { controller, stdin }: Running): Promise<unknown> {
  const sendData = (chunk: Buffer): void => send({ id, data: chunk.toString("base64") });
  switch (name) {
    case "exec":
      return run(input, controller.signal, sendData);
    case "spawn":
      return serve(input, stdin, sendData, controller.signal);
    case "read":
      return read(input.path, input.maxBytes);
    case "write":
      return write(input.path, input.base64, input.modeOf);
    case "dial":
      return dial(input.port, input.ticket);
    case "remove":
      return unlinkSync(input.path);
    case "resolve":
      return input.paths.map((path) => realPath(path));
  }
}

async function handleRequest(request: Request): Promise<void> {
  const { id } = request;
  if (request.name === "abort") return running.get(id)?.controller.abort();
  if (request.name === "data") {
    const stdin = running.get(id)?.stdin;
    return void (request.base64 === undefined ? stdin?.end() : stdin?.write(request.base64, "base64"));
  }
  const call = { controller: new AbortController(), stdin: new PassThrough() };
  running.set(id, call);
  const reply: Reply = await perform(request, call).then(
    (result) => ({ id, result: result ?? null }),
    (error: NodeJS.ErrnoException) => ({ id, error: error.message, code: error.code }),
  );
  running.delete(id);
  send(reply);
  trimWhenIdle();
}

// Models often stop a dev server with `pkill node`. A different title keeps that from killing this process.
process.title = "sandbox-exec";
startRelays().then(() => readLines<Request>(process.stdin, handleRequest));
process.stdin.on("end", () => process.exit());
