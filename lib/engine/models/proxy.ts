import type { ServerResponse } from "node:http";
import { AppError } from "#core/errors.ts";
import { MIB, type RequestBody, readBody, respondJson } from "#core/http.ts";
import { newId } from "#core/ids.ts";
import type { Attempt, RunFacts } from "#engine/runs/attempt/attempt.ts";
import type { Session } from "#engine/runs/attempt/session.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import type { Config } from "#platform/config/load.ts";
import { estimateCost, guessUsage } from "./estimate.ts";
import { isKeyRejection, isTransientFailure, type ProviderFailure, providerWords } from "./failures.ts";
import { API_FORMAT_ADAPTERS } from "./formats/api-formats.ts";
import { joinDeltas } from "./join-deltas.ts";
import { hasKey, keyRejectedMessage, readCredentials } from "./keys.ts";
import { type Meter, openMeter } from "./meter.ts";
import type { Model } from "./model.ts";
import { parseRequest } from "./parse-request.ts";
import { findModel } from "./providers.ts";
import { type Refused, sendFitted } from "./request.ts";
import { type OpenResponse, openResponse } from "./response.ts";
import { callModel, type ModelCall } from "./upstream.ts";

const MAX_REQUEST_BYTES = 64 * MIB;

type Answer = OpenResponse | ProviderFailure;

const refusals = new WeakMap<Attempt, Map<string, Refused>>();

function refusedBy(attempt: Attempt, { id }: Model): Refused {
  const byModel = refusals.get(attempt) ?? new Map<string, Refused>();
  const refused = byModel.get(id) ?? { binding: false, reasoning: new Set() };
  refusals.set(attempt, byModel.set(id, refused));
  return refused;
}

function fallbacksOf(config: Config, { preset, model }: RunFacts): Model[] {
  const models = (preset.fallbacks ?? []).map((id) => findModel(config, id));
  return models.filter(
    (other) => other.id !== model.id && other.card.wire === model.card.wire && hasKey(config, other),
  );
}

/** Streams the response to the harness, and returns whether it reached its end. */
async function passOn(model: Model, answer: OpenResponse, meter: Meter, response: ServerResponse): Promise<boolean> {
  const { status, headers, chunks, stream } = answer;
  response.once("close", () => response.writableEnded || stream.destroy());
  response.writeHead(status, { ...headers, "cache-control": "no-store, no-transform" });
  function send(chunk: Buffer): void {
    meter.feed(chunk);
    response.write(chunk);
  }
  const isStream = headers["content-type"]?.includes("event-stream");
  const joiner = isStream ? joinDeltas(API_FORMAT_ADAPTERS[model.card.wire], send) : undefined;
  try {
    for await (const chunk of chunks) (joiner?.add ?? send)(chunk);
    return true;
  } catch {
    // The harness notices a stream that ends early, and retries. Raising an error here would only fill the log.
    return false;
  } finally {
    joiner?.flush();
    response.end();
  }
}

/** Sends the answer to the harness, and records the call's cost however it ends. */
function respond(
  { attempt, limits }: RunContext,
  call: ModelCall,
  { model, answer, began }: { model: Model; answer: Answer; began: number },
  response: ServerResponse,
): void {
  const { status, headers } = answer;
  const meter = openMeter(model, status, headers["content-type"], call.bytes.length);
  async function record(ended: boolean): Promise<void> {
    const ms = Math.round(performance.now() - began);
    try {
      await attempt.record({ type: "model_call", id: call.id, model: model.id, status, ms, ...meter.read(ended) });
    } finally {
      limits.afterModelCall(call.id);
    }
  }

  if (!("error" in answer)) return attempt.waitFor(passOn(model, answer, meter, response).then(record));
  // A provider may bill a call that was aborted before its response began.
  attempt.waitFor(record(!call.signal.aborted));
  if (!isKeyRejection(answer)) return void response.writeHead(status < 400 ? 502 : status, headers).end(answer.error);
  // Some providers also return 401 for an empty balance or a blocked address, which only their own words reveal.
  const words = providerWords(answer);
  const message = keyRejectedMessage(model) + (words && `. The provider said: ${words}`);
  attempt.fail(message);
  respondJson(response, 401, API_FORMAT_ADAPTERS[model.card.wire].error(message, 401));
}

/**
 * Tries the run's model, then each fallback in turn. If all fail, returns the first failure for the harness to retry.
 */
async function callWithFallbacks(context: RunContext, call: ModelCall): Promise<{ model: Model; answer: Answer }> {
  const { run, attempt, limits } = context;
  const config = context.config.current;
  async function tryModel(model: Model): Promise<Answer> {
    const usage = guessUsage(model, { request: call.bytes.length, answer: 0 });
    const estimate = estimateCost(model, usage);
    const maxUsd = estimateCost(model, { ...usage, output: model.card.maxOutput })?.usd ?? 0;
    await limits.beforeModelCall({ id: call.id, maxUsd, signal: call.signal });
    // The call is recorded before it is sent, so that it is counted even if this server dies before the response.
    // That write also fails if another node has taken the run.
    await attempt.record({ type: "model_call_started", id: call.id, model: model.id, estimate });
    const wire = API_FORMAT_ADAPTERS[model.card.wire];
    const target = {
      model,
      isFallback: model !== run.model,
      toolsOff: Boolean(attempt.toolsOff),
      refused: refusedBy(attempt, model),
    };
    return sendFitted(call, target, async (fitted, changes) => {
      const answer = await callModel(model, readCredentials(config, model), fitted, changes);
      return openResponse(wire, answer);
    });
  }

  const primary = { model: run.model, answer: await tryModel(run.model) };
  for (const model of isTransientFailure(primary.answer) && !call.signal.aborted ? fallbacksOf(config, run) : []) {
    const answer = await tryModel(model);
    const outcome = "stream" in answer ? "took the call" : `answered ${answer.status}`;
    attempt.waitFor(
      attempt.record({
        type: "note",
        text: `${run.model.id} answered ${primary.answer.status}, and its fallback ${model.id} ${outcome}.`,
      }),
    );
    if ("stream" in answer || call.signal.aborted) return { model, answer };
  }
  return primary;
}

/** Proxies a run's model calls. This is the only place where the provider's key is added. */
export async function proxyModelCall(
  session: Session,
  path: string,
  request: RequestBody,
  response: ServerResponse,
): Promise<void> {
  const { context } = session;
  const { run, attempt } = context;
  const wire = API_FORMAT_ADAPTERS[run.model.card.wire];
  if (!wire.path.test(path))
    throw new AppError("not_found", `This run's model is on the ${run.model.card.wire} wire, which has no ${path}.`);

  const hungUp = new AbortController();
  response.once("close", () => response.writableEnded || hungUp.abort());
  const bytes = await readBody(request, MAX_REQUEST_BYTES);
  const call = {
    id: newId("mc"),
    path,
    bytes,
    body: parseRequest(session, bytes),
    headers: request.headers,
    session: run.threadId,
    signal: AbortSignal.any([hungUp.signal, attempt.signal]),
  };
  const began = performance.now();
  const answered = await callWithFallbacks(context, call).catch((error) => {
    context.limits.afterModelCall(call.id);
    throw error;
  });
  respond(context, call, { ...answered, began }, response);
}
