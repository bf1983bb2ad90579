import { pipeline, type Readable } from "node:stream";
import { createBrotliDecompress, createUnzip, createZstdDecompress } from "node:zlib";
import { request } from "undici";
import { unlessAborted } from "#core/abort.ts";
import { messageOf } from "#core/errors.ts";
import { asFields } from "#core/fields.ts";
import { readLimited } from "#core/read-limited.ts";
import { mask } from "#platform/record/mask.ts";
import { inEnvelope } from "./clouds/envelopes.ts";
import type { ProviderRequest } from "./clouds/identity.ts";
import { adaptFailureForHarness, type ProviderFailure } from "./failures.ts";
import type { Body } from "./formats/api-format.ts";
import { API_FORMAT_ADAPTERS } from "./formats/api-formats.ts";
import type { Credentials } from "./keys.ts";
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
  if (keyIn === "api-key") return { "api-key": key };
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

/** Providers quote credentials in their errors, and the harness must not see them. */
async function errorText(stream: Readable, key: string | undefined): Promise<string> {
  const text = String((await readLimited(stream, MAX_ERROR_BYTES)).bytes);
  return mask(key ? text.replaceAll(key, "[key]") : text);
}

function buildRequest(model: Model, credentials: Credentials, call: ModelCall, changes: Body): ProviderRequest {
  const { card, baseUrl, sessionHeader } = model;
  const wire = API_FORMAT_ADAPTERS[card.wire];
  const forwarded = pickHeaders(wire.forwardedHeaders, (name) => call.headers.get(name));
  // Configured betas add to those that the request depends on.
  const betas = [forwarded, credentials.headers].flatMap((headers) => headers["anthropic-beta"] ?? []).join(",");
  const addressed = inEnvelope(model, call.body, {
    url: wire.url(baseUrl, card.name, call.path),
    headers: {
      "content-type": "application/json",
      "user-agent": "switchboard",
      ...forwarded,
      ...(sessionHeader && { [sessionHeader]: call.session }),
      ...(credentials.key && keyHeaders(model, credentials.key)),
      ...credentials.headers,
      ...(betas && { "anthropic-beta": betas }),
    },
    changes,
  });
  return { url: addressed.url, headers: addressed.headers, body: withChanges(call, addressed.changes) };
}

function failure({ card }: Model, status: number, message: string): ProviderFailure {
  const error = JSON.stringify(API_FORMAT_ADAPTERS[card.wire].error(mask(message), status));
  return { status, headers: { "content-type": "application/json" }, error };
}

/** Calls one model. A connection failure is returned as a 502, which harnesses retry, and a failed sign-in as a 401. */
export async function callModel(
  model: Model,
  credentials: Credentials,
  call: ModelCall,
  changes: Body,
): Promise<ProviderResponse> {
  const { signal } = call;
  const { host } = new URL(model.baseUrl);
  const outgoing = buildRequest(model, credentials, call, changes);
  try {
    if (credentials.authorize)
      Object.assign(outgoing.headers, await unlessAborted(credentials.authorize(outgoing, model), signal));
  } catch (error) {
    return failure(model, signal.aborted ? 502 : 401, `Cannot sign in for ${host}: ${messageOf(error)}`);
  }

  try {
    const { url, ...content } = outgoing;
    // Unlike `fetch`, this follows no redirects, which would carry the key to another host.
    const {
      statusCode: status,
      headers: received,
      body,
    } = await request(url, { method: "POST", ...content, signal, headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS });
    const decoder = DECODERS[received["content-encoding"] as keyof typeof DECODERS];
    let stream: Readable = decoder ? pipeline(body, decoder(), () => {}) : body;
    const headers = pickHeaders(RESPONSE_HEADERS, (name) => received[name]);
    if (headers["content-type"] === "application/vnd.amazon.eventstream") {
      stream = (await import("./clouds/event-stream.ts")).toServerSentEvents(stream.on("error", () => {}));
      headers["content-type"] = "text/event-stream";
    }
    if (status < 300) return { status, headers, stream };
    const error = await errorText(stream, credentials.key);
    return adaptFailureForHarness(API_FORMAT_ADAPTERS[model.card.wire], host, { status, headers, error });
  } catch (error) {
    return failure(model, 502, `Cannot reach ${host}: ${messageOf(error) || asFields(error).code}`);
  }
}
