import { pipeline, type Readable } from "node:stream";
import { createBrotliDecompress, createUnzip, createZstdDecompress } from "node:zlib";
import { request } from "undici";
import { messageOf } from "#core/errors.ts";
import { asFields } from "#core/fields.ts";
import { readLimited } from "#core/read-limited.ts";
import { adaptFailureForHarness, type ProviderFailure } from "./failures.ts";
import type { Body } from "./formats/api-format.ts";
import { API_FORMAT_ADAPTERS } from "./formats/api-formats.ts";
import type { Model } from "./model.ts";

const SILENCE_MS = 10 * 60_000;
const MAX_ERROR_BYTES = 64_000;
const RESPONSE_HEADERS = [
  "content-type",
  "retry-after",
  "retry-after-ms",
  "x-should-retry",
  "request-id",
  "x-request-id",
];
const DECODERS = { gzip: createUnzip, deflate: createUnzip, br: createBrotliDecompress, zstd: createZstdDecompress };

/** A model call as the harness made it. */
export interface ModelCall {
  id: string;
  path: string;
  headers: Headers;
  bytes: Buffer;
  body: Body;
  /** An id shared by all calls whose prompts start the same way, for the provider's cache. */
  session: string;
  signal: AbortSignal;
}

export type ProviderResponse = ProviderFailure | { status: number; headers: Record<string, string>; stream: Readable };

function keyHeaders({ card, keyIn }: Model, key: string): Record<string, string> {
  const all = { authorization: `Bearer ${key}`, "x-api-key": key, "x-goog-api-key": key };
  const name = keyIn === "bearer" ? "authorization" : API_FORMAT_ADAPTERS[card.wire].keyHeader;
  return keyIn === "everywhere" ? all : { [name]: all[name] };
}

/** Returns the original bytes if nothing changes, because serializing a large body again is slow. */
function withChanges({ bytes, body }: ModelCall, changes: Body): Buffer | string {
  return Object.entries(changes).every(([field, value]) => body[field] === value)
    ? bytes
    : JSON.stringify({ ...body, ...changes });
}

function pickHeaders(names: readonly string[], get: (name: string) => unknown): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (get(name) ? [[name, String(get(name))]] : [])));
}

async function errorText(stream: Readable, key: string | undefined): Promise<string> {
  const text = String((await readLimited(stream, MAX_ERROR_BYTES)).bytes);
  return key ? text.replaceAll(key, "[key]") : text;
}

/** Calls one model. A connection failure is returned as a 502, which harnesses retry. */
export async function callModel(
  model: Model,
  key: string | undefined,
  call: ModelCall,
  changes: Body,
): Promise<ProviderResponse> {
  const { card, baseUrl, sessionHeader } = model;
  const { host } = new URL(baseUrl);
  const wire = API_FORMAT_ADAPTERS[card.wire];
  try {
    // Unlike `fetch`, this follows no redirects, which would carry the key to another host.
    const {
      statusCode: status,
      headers: received,
      body,
    } = await request(wire.url(baseUrl, card.name, call.path), {
      method: "POST",
      headers: {
        "content-type": "application/json",
        "user-agent": "switchboard",
        ...pickHeaders(wire.forwardedHeaders, (name) => call.headers.get(name)),
        ...(sessionHeader && { [sessionHeader]: call.session }),
        ...(key && keyHeaders(model, key)),
      },
      body: withChanges(call, changes),
      signal: call.signal,
      headersTimeout: SILENCE_MS,
      bodyTimeout: SILENCE_MS,
    });
    const decoder = DECODERS[received["content-encoding"] as keyof typeof DECODERS];
    const stream = decoder ? pipeline(body, decoder(), () => {}) : body;
    const headers = pickHeaders(RESPONSE_HEADERS, (name) => received[name]);
    if (status < 300) return { status, headers, stream };
    return adaptFailureForHarness(wire, host, { status, headers, error: await errorText(stream, key) });
  } catch (error) {
    const message = `Cannot reach ${host}: ${messageOf(error) || asFields(error).code}`;
    return {
      status: 502,
      headers: { "content-type": "application/json" },
      error: JSON.stringify(wire.error(message, 502)),
    };
  }
}
