import { pipeline, type Readable } from "node:stream";
import { createBrotliDecompress, createUnzip, createZstdDecompress } from "node:zlib";
import { EnvHttpProxyAgent, request } from "undici";
import { messageOf } from "#core/errors.ts";
import { type Failure, forHarness } from "./failures.ts";
import type { Model } from "./model.ts";
import type { Body } from "./wires/wire.ts";
import { WIRE } from "./wires/wires.ts";

const SILENCE_MS = 10 * 60_000;
const MAX_ERROR_CHARACTERS = 64_000;
const ANSWER_HEADERS = [
  "content-type",
  "retry-after",
  "retry-after-ms",
  "x-should-retry",
  "request-id",
  "x-request-id",
];
const DECODERS = { gzip: createUnzip, deflate: createUnzip, br: createBrotliDecompress, zstd: createZstdDecompress };

// It follows no redirect, which would carry the key to another host.
const dispatcher = new EnvHttpProxyAgent({
  headersTimeout: SILENCE_MS,
  bodyTimeout: SILENCE_MS,
  noProxy: ["localhost,127.0.0.1,[::1]", process.env.no_proxy ?? process.env.NO_PROXY ?? ""].join(","),
});

/** A model call as the harness made it. */
export interface ModelCall {
  id: string;
  path: string;
  headers: Headers;
  bytes: Buffer;
  body: Body;
  /** The same for every call that shares a prompt's start. */
  session: string;
  signal: AbortSignal;
}

export type Answer = Failure | { status: number; headers: Record<string, string>; stream: Readable };

function keyHeaders({ card, keyIn }: Model, key: string): Record<string, string> {
  const all = { authorization: `Bearer ${key}`, "x-api-key": key, "x-goog-api-key": key };
  const name = keyIn === "bearer" ? "authorization" : WIRE[card.wire].keyHeader;
  return keyIn === "everywhere" ? all : { [name]: all[name] };
}

/** A body that needs no change goes on as it came: writing a large one out again costs as much as reading it. */
function withChanges({ bytes, body }: ModelCall, changes: Body): Buffer | string {
  return Object.entries(changes).every(([field, value]) => body[field] === value)
    ? bytes
    : JSON.stringify({ ...body, ...changes });
}

function picked(names: readonly string[], get: (name: string) => unknown): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (get(name) ? [[name, String(get(name))]] : [])));
}

async function errorText(stream: Readable, key: string | undefined): Promise<string> {
  let text = "";
  for await (const chunk of stream.setEncoding("utf8")) {
    text += chunk;
    if (text.length > MAX_ERROR_CHARACTERS) break;
  }
  return key ? text.replaceAll(key, "[key]") : text;
}

/** Makes the call to one model. A failure to reach it is answered as a 502, which harnesses retry. */
export async function callModel(
  model: Model,
  key: string | undefined,
  call: ModelCall,
  changes: Body,
): Promise<Answer> {
  const { card, baseUrl, sessionHeader } = model;
  const { host } = new URL(baseUrl);
  const wire = WIRE[card.wire];
  try {
    const {
      statusCode: status,
      headers: got,
      body,
    } = await request(wire.url(baseUrl, card.name, call.path), {
      method: "POST",
      headers: {
        "content-type": "application/json",
        "user-agent": "switchboard",
        ...picked(wire.passes, (name) => call.headers.get(name)),
        ...(sessionHeader && { [sessionHeader]: call.session }),
        ...(key && keyHeaders(model, key)),
      },
      body: withChanges(call, changes),
      signal: call.signal,
      dispatcher,
    });
    const decoder = DECODERS[got["content-encoding"] as keyof typeof DECODERS];
    const stream = decoder ? pipeline(body, decoder(), () => {}) : body;
    const headers = picked(ANSWER_HEADERS, (name) => got[name]);
    if (status < 300) return { status, headers, stream };
    return forHarness(wire, host, { status, headers, error: await errorText(stream, key) });
  } catch (error) {
    const message = `Cannot reach ${host}: ${messageOf(error) || Object(error).code}`;
    return {
      status: 502,
      headers: { "content-type": "application/json" },
      error: JSON.stringify(wire.error(message, 502)),
    };
  }
}
