import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createGzip, gzipSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { AppError } from "#core/errors.ts";
import { startScriptedModel } from "#features/demo/scripted/server.ts";
import { findModel } from "./providers.ts";
import { serveModelCall } from "./serve.ts";

const KEY = "sk-real-0123456789";
const usage = { input: 10, cacheRead: 2000, output: 50 };

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** The proxy, served over HTTP for one live run whose token is `bearer`. */
async function proxyTo(wire, baseUrl, { prefix = "p", fallbacks, onStarted } = {}) {
  const providers = {
    [prefix]: { wire, baseUrl, apiKeyEnv: "KEY", models: { m: { price: { input: 3, cacheRead: 0.3, output: 15 } } } },
  };
  const config = { providers, variables: { KEY }, agents: new Map() };
  const seen = { events: [], failures: [], inFlight: new Set() };
  const context = {
    config: { current: config },
    run: { model: findModel(config, `${prefix}/m`), threadId: "thr_1", preset: { fallbacks } },
    attempt: {
      signal: new AbortController().signal,
      record: async (event) => (event.type === "model_call_started" ? onStarted?.(event) : seen.events.push(event)),
      fail: (error) => seen.failures.push(error),
      waitFor() {},
    },
    limits: {
      beforeModelCall: async ({ id }) => seen.inFlight.add(id),
      afterModelCall: (id) => seen.inFlight.delete(id),
    },
  };
  const sessions = new Map([["bearer", { context }]]);
  const url = await serve((request, response) => serveModelCall({ sessions }, request, response));
  return { ...seen, url: `${url}/api/model` };
}

async function scripted(wire, script, options) {
  const model = await startScriptedModel(script, { key: KEY });
  onTestFinished(model.close);
  return proxyTo(wire, model.url, options);
}

const post = (url, init) =>
  fetch(`${url}/v1/messages`, { method: "POST", headers: { "x-api-key": "bearer" }, body: "{}", ...init });
const messages = [{ role: "user", content: "Hi" }];
const asked = { model: "a-dearer-model" };
const joined = async (stream, textOf) => (await Array.fromAsync(await stream, textOf)).join("");

const CLIENTS = {
  "anthropic-messages"(baseURL, stream) {
    const client = new Anthropic({ baseURL, apiKey: "bearer", authToken: null }).messages;
    const input = { ...asked, messages, max_tokens: 100 };
    return stream ? client.stream(input).finalText() : client.create(input).then(({ content }) => content[0].text);
  },
  "openai-chat"(baseURL, stream) {
    const answer = new OpenAI({ baseURL, apiKey: "bearer" }).chat.completions.create({ ...asked, messages, stream });
    return stream
      ? joined(answer, ({ choices }) => choices[0]?.delta.content)
      : answer.then(({ choices }) => choices[0].message.content);
  },
  async "openai-responses"(baseURL, stream) {
    const client = new OpenAI({ baseURL, apiKey: "bearer" }).responses;
    const input = { ...asked, input: "Hi" };
    return (await (stream ? client.stream(input).finalResponse() : client.create(input))).output[0].content[0].text;
  },
  google(baseUrl, stream) {
    const { models } = new GoogleGenAI({ vertexai: false, apiKey: "bearer", httpOptions: { baseUrl } });
    const input = { ...asked, contents: "Hi" };
    return stream
      ? joined(models.generateContentStream(input), ({ text }) => text)
      : models.generateContent(input).then(({ text }) => text);
  },
};

describe.each(Object.keys(CLIENTS))("%s, with its maker's SDK as the client", (wire) => {
  test.each([true, false])("pins the model and prices cached tokens (streamed: %s)", async (stream) => {
    const proxy = await scripted(wire, ({ model }) => ({ text: `I am ${model}.`, usage }));
    expect(await CLIENTS[wire](proxy.url, stream)).toBe("I am m.");
    await expect
      .poll(() => proxy.events, { timeout: 10_000 })
      .toMatchObject([{ usage, partial: undefined, costUsd: expect.closeTo(0.00138, 8) }]);
  });

  const opening = { "anthropic-messages": 1, "openai-chat": 1, "openai-responses": 1, google: 0 }[wire];
  test.each([0, opening])(
    "an overload after %i opening events of a 200 stream goes to the fallback",
    async (afterEvents) => {
      const error = { status: 529, message: "Overloaded", afterEvents };
      const script = ({ model }) => (model === "m" ? { error } : { text: "Took it." });
      const proxy = await scripted(wire, script, { fallbacks: ["p/spare"] });
      expect(await CLIENTS[wire](proxy.url, true)).toBe("Took it.");
      expect(proxy.events[0].text).toBe("p/m answered 529, and its fallback p/spare took the call.");
    },
  );
});

test("a client that hangs up aborts the provider's call, and leaves one row marked partial", async () => {
  const hungUp = Promise.withResolvers();
  const proxy = await scripted("anthropic-messages", ({ signal }) => {
    signal.onabort = hungUp.resolve;
    return { text: "word ".repeat(4000), pauseMs: 50, usage };
  });
  const stream = await new Anthropic({ baseURL: proxy.url, apiKey: "bearer" }).messages.create({
    ...asked,
    messages,
    max_tokens: 9,
    stream: true,
  });
  for await (const event of stream) if (event.type === "content_block_delta") break;
  await hungUp.promise;
  await expect
    .poll(() => proxy.events, { timeout: 10_000 })
    .toMatchObject([{ partial: true, usage: { input: 10, cacheRead: 2000 } }]);
  expect(proxy.inFlight.size).toBe(0);
});

test("gzipped events arrive readable, each before the next is sent", async () => {
  const gzip = createGzip();
  const upstream = await serve((_request, response) => {
    gzip.pipe(response.writeHead(200, { "content-type": "text/event-stream", "content-encoding": "gzip" }));
    gzip.write("data: one\n\n");
    gzip.flush();
  });
  const reader = (await post((await proxyTo("anthropic-messages", upstream)).url)).body
    .pipeThrough(new TextDecoderStream())
    .getReader();
  expect((await reader.read()).value).toBe("data: one\n\n");
  gzip.end("data: two\n\n");
  expect((await reader.read()).value).toBe("data: two\n\n");
});

test("a gzipped 429 keeps its status, text and Retry-After, and loses the key", async () => {
  const upstream = await serve((_request, response) =>
    response.writeHead(429, { "content-encoding": "gzip", "retry-after": "7" }).end(gzipSync(`Slow down, ${KEY}.`)),
  );
  const response = await post((await proxyTo("anthropic-messages", upstream)).url);
  expect([response.status, response.headers.get("retry-after"), await response.text()]).toEqual([
    429,
    "7",
    "Slow down, [key].",
  ]);
});

test("a redirect is not followed, so the key reaches no other host", async () => {
  let reached = false;
  const other = await serve((_request, response) => {
    reached = true;
    response.end();
  });
  const upstream = await serve((_request, response) => response.writeHead(307, { location: other }).end());
  expect((await post((await proxyTo("anthropic-messages", upstream)).url)).status).toBe(502);
  expect(reached).toBe(false);
});

test("Google's 400 for a bad key fails the run with an error that names the variable", async () => {
  const proxy = await scripted("google", () => ({ error: { status: 400, message: "API_KEY_INVALID" } }));
  await expect(CLIENTS.google(proxy.url, false)).rejects.toThrow();
  expect(proxy.failures).toEqual([
    "The API rejected KEY: set a valid key in the environment or .env.local. The provider said: API_KEY_INVALID",
  ]);
});

test("a 401 gives the provider's own words, without the key", async () => {
  const proxy = await scripted("anthropic-messages", () => ({
    error: { status: 401, message: `No balance on ${KEY}.` },
  }));
  await expect(CLIENTS["anthropic-messages"](proxy.url, false)).rejects.toThrow("No balance");
  expect(proxy.failures).toEqual([expect.stringMatching(/^The API rejected KEY: .* said: No balance on \[key\]\.$/)]);
});

test("a response with no counts has an unknown cost, not zero", async () => {
  const proxy = await proxyTo("anthropic-messages", await serve((_request, response) => response.end("{}")));
  await (await post(proxy.url)).text();
  await expect.poll(() => proxy.events).toMatchObject([{ costUsd: null }]);
});

test("a call that cannot be recorded is not sent", async () => {
  let reached = false;
  const upstream = await serve((_request, response) => {
    reached = true;
    response.end();
  });
  const onStarted = () => Promise.reject(new AppError("conflict", "This run has ended."));
  const proxy = await proxyTo("anthropic-messages", upstream, { onStarted });
  expect((await post(proxy.url)).status).toBe(409);
  expect(proxy.inFlight.size).toBe(0);
  expect(reached).toBe(false);
});

test("a run reaches only its API format's path", async () => {
  const proxy = await scripted("openai-chat", () => ({}));
  expect((await post(proxy.url)).status).toBe(404);
});

test.each([
  ["opencode-go", "x-opencode-session"],
  ["openrouter", "x-session-id"],
  ["fireworks-ai", "x-session-affinity"],
])("%s gets the conversation id in %s, and offered no other model", async (prefix, header) => {
  const upstream = await serve(async (request, response) =>
    response.end(JSON.stringify([request.headers[header], await json(request)])),
  );
  const { url } = await proxyTo("anthropic-messages", upstream, { prefix });
  const response = await post(url, { body: JSON.stringify({ fallbacks: [asked], models: [asked.model] }) });
  expect(await response.json()).toEqual(["thr_1", { model: "m" }]);
});

test("a fallback with no key is skipped, so the harness gets the failure that it retries", async () => {
  const upstream = await serve((_request, response) => response.writeHead(529).end());
  const { url } = await proxyTo("anthropic-messages", upstream, { fallbacks: ["anthropic/claude-opus-5-5"] });
  expect((await post(url)).status).toBe(529);
});
