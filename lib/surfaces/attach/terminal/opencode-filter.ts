// A filtering proxy between OpenCode's UI and its server, whose API could otherwise run commands and read local files.
import type { ServerResponse } from "node:http";
import type { Readable } from "node:stream";
import { json, text as readText } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { messageOf } from "#core/errors.ts";
import { respondJson } from "#core/http.ts";
import { newId } from "#core/ids.ts";
import { readRawLines } from "#core/json-lines.ts";
import type { OpenCodeServer } from "#engine/harness/opencode/server.ts";
import type { Notice, TypedMessage } from "../protocol.ts";
import type { Link } from "./link.ts";
import { forwardRequest, serve } from "./loopback.ts";
import { greeting, NOT_AVAILABLE } from "./messages.ts";

const NOTICE_MS = 8000;
/** Matches how long an approval waits. The notice of the decision replaces the waiting notice. */
const WAITING_MS = 10 * 60_000;

/** GET requests are safe, except for the one that reads local files. */
const READS = /^GET \/api\/(?!fs\/read)/;
const MESSAGE_READS = /^GET \/api\/session\/\w+\/(message|inbox)(\/\w+)?$/;
const ALLOWED_POSTS = /^POST \/api\/session\/\w+\/(interrupt|view|compact)$/;

interface ShellRequest {
  command: string;
}

interface Prompt {
  id?: string;
  text: string;
  files?: { uri: string; name?: string }[];
}

function imagesOf({ files = [] }: Prompt): TypedMessage["attachments"] {
  return files.map(({ uri, name = "image" }) => {
    const [, mime, data] = /^data:(image\/\w+);base64,(.*)$/.exec(uri) ?? [];
    if (!data) throw new Error("Only images can be attached. Name a file of the workspace, and the model can read it.");
    return { name, mime: mime as "image/png", data };
  });
}

export async function openFilter(
  link: Link,
  server: OpenCodeServer,
  sessionID: string,
): Promise<{ url: string; notice(notice: Notice): void }> {
  const { directory } = server;
  const sessionRoute = `POST /api/session/${sessionID}`;
  const streams = new Set<ServerResponse>();
  let commands = 0;
  let greeted = false;

  function sendUiEvent(type: string, data: object): void {
    const event = { id: newId("evt"), created: Date.now(), type, location: { directory }, data };
    for (const stream of streams) stream.write(`data: ${JSON.stringify(event)}\n\n`);
  }
  const notice = ({ text, waiting }: Notice): void =>
    sendUiEvent("tui.toast.show", {
      message: text,
      variant: waiting ? "warning" : "info",
      duration: waiting ? WAITING_MS : NOTICE_MS,
    });

  /** Removes the background from each message in a JSON response or event. */
  function withoutBackgrounds(body: string): string {
    const strip = (key: string, value: unknown): unknown =>
      key === "text" && typeof value === "string" ? link.backgrounds.strip(value) : value;
    return body.includes('"text":') ? JSON.stringify(JSON.parse(body), strip) : body;
  }

  /** Forwards whole events only, so that the events we inject never land inside another. */
  async function passEvents(input: Readable, response: ServerResponse): Promise<void> {
    streams.add(response);
    response.once("close", () => streams.delete(response));
    for await (const line of readRawLines(input))
      if (line !== "") response.write(`${line.replace(/(?<=^data: ).*/s, withoutBackgrounds)}\n\n`);
    response.end();
  }

  async function say(prompt: Prompt): Promise<object> {
    const { id = newId("msg"), text } = prompt;
    await link.say({ text, attachments: imagesOf(prompt), shownAs: id });
    return { id, sessionID, time: { created: Date.now() }, type: "user", payload: { text }, delivery: "steer" };
  }

  /** Runs a command in the sandbox instead of on OpenCode's server, then gives the result to the UI and the model. */
  async function runCommand(command: string): Promise<void> {
    const shell = { id: newId("sh"), command, cwd: directory, metadata: {}, time: { started: Date.now() } };
    sendUiEvent("session.shell.started", { sessionID, shell: { ...shell, status: "running" } });
    commands++;
    const { output, exitCode } = await link
      .command(command)
      .catch((error) => ({ output: messageOf(error), exitCode: 1 }));
    commands--;
    const text = `The user ran this command:\n${command}\n\nIts output:\n${output}`;
    await server.call("POST", `/api/session/${sessionID}/synthetic`, { text, resume: false });
    sendUiEvent("session.shell.ended", {
      sessionID,
      shell: { ...shell, status: "exited", exit: exitCode },
      output: { output, cursor: output.length, size: output.length, truncated: false },
    });
  }

  const url = await serve(async (request, response) => {
    if (request.headers.authorization !== server.authorization) return respondJson(response, 401, {});
    const route = `${request.method} ${new URL(request.url ?? "", "http://loopback").pathname}`;
    if (route === `${sessionRoute}/interrupt` && commands > 0) link.interrupt();
    if (route === `${sessionRoute}/view` && !greeted) {
      greeted = true;
      notice({ text: greeting(link.opening) });
    }
    if (READS.test(route) || ALLOWED_POSTS.test(route)) {
      const body = await forwardRequest(`http://127.0.0.1:${server.port}`, request, response);
      // OpenCode's own prompts, such as /review, would bypass the record, so none is offered.
      if (route === "GET /api/command")
        return void response.end(JSON.stringify({ ...((await json(body)) as object), data: [] }));
      if (MESSAGE_READS.test(route)) return void response.end(withoutBackgrounds(await readText(body)));
      return route === "GET /api/event" ? passEvents(body, response) : pipeline(body, response);
    }
    try {
      if (route === `${sessionRoute}/prompt`)
        return respondJson(response, 200, { data: await say((await json(request)) as Prompt) });
      if (route === `${sessionRoute}/shell`) await runCommand(((await json(request)) as ShellRequest).command);
      // The UI sets the model and agent before each prompt. Ignore both, because the run has its own.
      else if (route !== `${sessionRoute}/model` && route !== `${sessionRoute}/agent`) throw new Error(NOT_AVAILABLE);
      response.writeHead(204).end();
    } catch (error) {
      // The UI shows nothing when a new session is refused, and stays on its empty page.
      if (route === "POST /api/session") {
        notice({ text: NOT_AVAILABLE });
        sendUiEvent("tui.session.select", { sessionID });
      }
      respondJson(response, 400, { _tag: "InvalidRequestError", message: messageOf(error) });
    }
  });
  return { url, notice };
}
