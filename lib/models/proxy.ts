import { EnvHttpProxyAgent, fetch, type Response as Upstream } from "undici";
import { secretOf } from "#config/load.ts";
import { Fault, messageOf } from "#core/errors.ts";
import type { Route } from "#core/feature.ts";
import { bearerOf, MIB, parseJson, readBody } from "#core/http.ts";
import type { LiveRun } from "#core/live-run.ts";
import { openMeter } from "./meter.ts";
import { costOf } from "./model.ts";
import { WIRE } from "./wires.ts";

const MAX_REQUEST_BYTES = 64 * MIB;
const SILENCE_MS = 10 * 60_000;
const ANSWER_HEADERS = ["content-type", "retry-after", "retry-after-ms", "request-id", "x-request-id"];

const dispatcher = new EnvHttpProxyAgent({
  headersTimeout: SILENCE_MS,
  bodyTimeout: SILENCE_MS,
  noProxy: ["localhost,127.0.0.1,[::1]", process.env.no_proxy ?? process.env.NO_PROXY ?? ""].join(","),
});

function pick(headers: { get(name: string): string | null }, names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, headers.get(name)]).filter(([, value]) => value !== null));
}

/** The body with the run's own model in it. One that already names it goes on as it came. */
function pinned(body: Buffer, model: string): Buffer | string {
  const parsed = parseJson(body) as { model?: unknown } | null;
  return parsed?.model === model ? body : JSON.stringify({ ...parsed, model });
}

/** Passes the answer on as it comes, and records what it cost however it ends. */
function metered(run: LiveRun, upstream: Upstream, began: number, signal: AbortSignal): ReadableStream<Uint8Array> {
  const { model } = run;
  const meter = openMeter(
    WIRE[model.card.wire],
    upstream.headers.get("content-type")?.includes("event-stream") ?? false,
  );
  const through = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      meter.feed(chunk);
      controller.enqueue(chunk);
    },
  });
  const record = (partial?: true): Promise<void> => {
    const usage = meter.total();
    const ms = Math.round(performance.now() - began);
    return run.record({
      type: "model_call",
      model: model.id,
      status: upstream.status,
      ms,
      usage,
      costUsd: costOf(model, usage),
      partial,
    });
  };
  const body = (upstream.body ?? new Blob().stream()) as ReadableStream<Uint8Array>;
  run.waitFor(
    body.pipeTo(through.writable, { signal }).then(
      () => record(),
      () => record(true),
    ),
  );
  return through.readable;
}

/** A run's model calls. The key is added here and nowhere else. */
export const modelProxy: Route = async ({ live, config }, request) => {
  const run = live.get(bearerOf(request.headers) ?? request.headers.get("x-api-key") ?? "");
  if (!run) throw new Fault("unauthenticated", "This needs the bearer of a live run.");
  const { card, baseUrl, keyVariable } = run.model;
  const wire = WIRE[card.wire];
  if (new URL(request.url).pathname !== `/api/model${wire.path}`)
    throw new Fault("not_found", `This run may call only ${wire.path}.`);

  const key = keyVariable && secretOf(config.current, keyVariable);
  const body = pinned(await readBody(request, MAX_REQUEST_BYTES), card.name);
  const headers = {
    "content-type": "application/json",
    ...pick(request.headers, wire.passes),
    ...(key && wire.keyHeaders(key)),
  };
  const signal = AbortSignal.any([request.signal, run.signal]);
  const began = performance.now();
  let upstream: Upstream;
  try {
    // A redirect would carry the key to another host.
    upstream = await fetch(wire.url(baseUrl), { method: "POST", headers, body, signal, dispatcher, redirect: "error" });
  } catch (error) {
    return Response.json(
      wire.error(`Cannot reach ${new URL(baseUrl).host}: ${messageOf((error as Error).cause ?? error)}`),
      { status: 502 },
    );
  }

  if (upstream.status === 401 && keyVariable) {
    // The provider's own words may quote the key.
    await upstream.body?.cancel();
    const rejected = `The API rejected ${keyVariable}: set a valid key in the environment or .env.local`;
    run.fail(rejected);
    return Response.json(wire.error(rejected), { status: 401 });
  }
  return new Response(metered(run, upstream, began, signal), {
    status: upstream.status,
    headers: { ...pick(upstream.headers, ANSWER_HEADERS), "cache-control": "no-store, no-transform" },
  });
};
