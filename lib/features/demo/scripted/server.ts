// A model server that follows a script, for the demo, tests and benchmark. It uses the providers' real API formats.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "#core/errors.ts";
import { TITLE_PROMPT } from "#features/threads/title-prompt.ts";
import { anthropic } from "./anthropic.ts";
import { google } from "./google.ts";
import { openaiChat } from "./openai-chat.ts";
import { openaiResponses } from "./openai-responses.ts";
import { translateCall } from "./script.ts";
import type { Completion, Message, ModelRequest, Script, ScriptedResponse } from "./types.ts";

const API_FORMATS = [anthropic, openaiChat, openaiResponses, google];

export interface ScriptedModel {
  /** The base URL for every API format. */
  url: string;
  close(): void;
}

interface Options {
  key?: string;
  /** Answers the calls for threads' titles, which the script never sees. By default they get an empty reply. */
  title?: Script;
}

const asksForTitle = ({ messages }: ModelRequest): boolean => messages[0]?.text.startsWith(TITLE_PROMPT) ?? false;

/** Throws unless every tool call is paired with a result, as real providers do. */
function checkPairs(messages: readonly Message[]): void {
  let open = new Set<string>();
  for (const message of [...messages, { role: "user", text: "" } as const]) {
    if (message.role === "tool") {
      if (!open.delete(message.callId)) throw new Error(`tool result ${message.callId} follows no such tool call`);
      continue;
    }
    if (open.size > 0) throw new Error(`tool call ${[...open].join(", ")} has no result`);
    if (message.role === "assistant") open = new Set(message.calls.map(({ id }) => id));
  }
  if (messages.length === 0) throw new Error("messages must not be empty");
}

function complete(
  request: ModelRequest,
  { thinking = "", text = "", calls = [], usage, atLimit, chunkLength }: ScriptedResponse,
): Completion {
  const tokens = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);
  return {
    request,
    model: request.model,
    atLimit,
    chunkLength,
    thinking,
    text,
    calls: calls.map((call) => ({
      ...translateCall(call, request.tools),
      id: call.id ?? `call_${crypto.randomUUID().slice(0, 8)}`,
    })),
    usage: {
      input: usage?.input ?? tokens(request.body),
      output: tokens([thinking, text, calls]),
      cacheRead: 0,
      cacheWrite: 0,
      ...usage,
    },
  };
}

type ScriptedError = NonNullable<ScriptedResponse["error"]>;

function errorBody({ status, message }: ScriptedError): string {
  const named = { 429: "rate_limit_error", 529: "overloaded_error" }[status];
  const type = named ?? (status >= 500 ? "api_error" : "invalid_request_error");
  return JSON.stringify({ type: "error", error: { type, message } });
}

function refuse(response: ServerResponse, error: ScriptedError): void {
  response.writeHead(error.status, { "content-type": "application/json", ...error.headers }).end(errorBody(error));
}

async function serve(
  script: Script,
  { key, title = () => ({ text: "" }) }: Options,
  incoming: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const at = performance.now();
  const wire = API_FORMATS.find(({ path }) => path.test(incoming.url ?? ""));
  if (!wire) return refuse(response, { status: 404, message: `no route ${incoming.url}` });
  if (key && wire.keyOf(incoming.headers) !== key) return refuse(response, { status: 401, message: "invalid API key" });

  const body = (await json(incoming)) as Record<string, unknown>;
  // Google's API puts the model and the streaming flag in the URL.
  const { model = body.model, stream = body.stream } = wire.path.exec(incoming.url ?? "")?.groups ?? {};
  const disconnected = new AbortController();
  response.once("close", () => response.writableEnded || disconnected.abort());
  const received = { model: String(model), headers: incoming.headers, body };
  const request = {
    ...received,
    ...wire.read(received),
    wire: wire.name,
    at,
    signal: disconnected.signal,
  };
  checkPairs(request.messages);

  const answer = asksForTitle(request) ? await title(request) : await script(request);
  if (answer.error && answer.error.afterEvents === undefined) return refuse(response, answer.error);
  const completion = complete(request, answer);
  if (!stream)
    return void response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify(wire.whole(completion)));

  response.writeHead(200, { "content-type": "text/event-stream" });
  const events = wire.events(completion).slice(0, answer.cutAfter);
  if (answer.error) {
    const name = wire === anthropic ? "event: error\n" : "";
    events.splice(answer.error.afterEvents ?? 0, events.length, `${name}data: ${errorBody(answer.error)}\n\n`);
  }
  if (answer.pauseMs === undefined && !answer.stall && answer.cutAfter === undefined)
    return void response.end(events.join(""));
  for (const [index, event] of events.entries()) {
    response.write(event);
    const pause = index + 1 === answer.stall?.after ? answer.stall.ms : (answer.pauseMs ?? 1);
    await (pause > 0 ? sleep(pause) : nextTurn());
  }
  if (answer.cutAfter === undefined) response.end();
  else response.destroy();
}

export async function startScriptedModel(script: Script, options: Options = {}): Promise<ScriptedModel> {
  const server = createServer({ noDelay: true, keepAliveTimeout: 60_000 }, (request, response) => {
    serve(script, options, request, response).catch((error) =>
      response.headersSent ? response.destroy() : refuse(response, { status: 400, message: messageOf(error) }),
    );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
