// This file loads the OpenTelemetry SDK, so import it only when there is a trace to send.
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, TraceFlags, trace } from "@opentelemetry/api";
import { ExportResultCode, parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { defaultResource, type Resource, resourceFromAttributes } from "@opentelemetry/resources";
import { type ReadableSpan, type SpanExporter, TracerProvider } from "@opentelemetry/sdk-trace";
import type { Services } from "#core/services.ts";
import { proxyVariablesFor } from "#machine/egress/upstream.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { readEvents } from "#platform/record/read.ts";
import type { Collector } from "./collector.ts";
import { includesContent } from "./settings.ts";
import { SPAN_EVENTS, type SpanData, spansOf, traceIdOf } from "./spans.ts";

/** With prompts and outputs included, this keeps a request to a few megabytes. */
const SPANS_PER_REQUEST = 100;

function resourceOf({ config }: Services): Resource {
  const { OTEL_RESOURCE_ATTRIBUTES, OTEL_SERVICE_NAME } = config.current.variables;
  const attributes = {
    "service.name": "switchboard",
    ...parseKeyPairsIntoRecord(OTEL_RESOURCE_ATTRIBUTES),
    ...(OTEL_SERVICE_NAME && { "service.name": OTEL_SERVICE_NAME }),
  };
  return defaultResource().merge(resourceFromAttributes(attributes));
}

/** The provider is not registered globally, or Next and other libraries would start to send spans of their own. */
function toSdkSpans(resource: Resource, traceId: string, spans: SpanData[], withContent: boolean): ReadableSpan[] {
  const ended: ReadableSpan[] = [];
  let nextId = "";
  const tracer = new TracerProvider({
    resource,
    idGenerator: { generateTraceId: () => traceId, generateSpanId: () => nextId },
    spanProcessors: [
      { onStart() {}, onEnd: (span) => void ended.push(span), async forceFlush() {}, async shutdown() {} },
    ],
  }).getTracer("switchboard");

  for (const { id, parentId, name, isClient, start, end, attributes, content, error } of spans) {
    nextId = id;
    const parent = parentId
      ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: parentId, traceFlags: TraceFlags.SAMPLED })
      : ROOT_CONTEXT;
    const all = Object.entries({ ...attributes, ...(withContent && content), "error.type": error });
    const options = {
      kind: isClient ? SpanKind.CLIENT : SpanKind.INTERNAL,
      startTime: start,
      attributes: Object.fromEntries(all.filter(([, value]) => value !== undefined)),
    };
    const span = tracer.startSpan(name, options, parent);
    if (error) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(end);
  }
  return ended;
}

async function openExporter({ config }: Services, { url, protocol, headers }: Collector): Promise<SpanExporter> {
  const { OTLPTraceExporter } = await (protocol === "http/json"
    ? import("@opentelemetry/exporter-trace-otlp-http")
    : import("@opentelemetry/exporter-trace-otlp-proto"));
  // The exporter would make an agent of its own, which knows nothing of the server's upstream proxy.
  const httpAgentOptions = { proxyEnv: proxyVariablesFor(config.current.variables, new URL(url)) as NodeJS.ProcessEnv };
  return new OTLPTraceExporter({ url, headers: parseKeyPairsIntoRecord(headers), httpAgentOptions });
}

function send(exporter: SpanExporter, spans: ReadableSpan[]): Promise<void> {
  return new Promise((resolve, reject) =>
    exporter.export(spans, ({ code, error }) => (code === ExportResultCode.SUCCESS ? resolve() : reject(error))),
  );
}

async function findRootId(services: Services, { id, parentId }: Pick<Run, "id" | "parentId">): Promise<string> {
  const parent = parentId && (await services.db.run.findUnique({ where: { id: parentId } }));
  return parent ? findRootId(services, parent) : id;
}

/** Sends an ended run's spans. It reads the record as anyone but the requester would, so private text stays out. */
export async function exportRun(services: Services, collector: Collector, runId: string): Promise<void> {
  const run = await services.db.run.findUnique({ where: { id: runId } });
  if (!run) return;
  const [rootId, events, withContent, exporter] = await Promise.all([
    findRootId(services, run),
    readEvents(services.db, runId, { types: SPAN_EVENTS }),
    includesContent(services),
    openExporter(services, collector),
  ]);
  const spans = toSdkSpans(resourceOf(services), traceIdOf(rootId), spansOf(run, events), withContent);
  try {
    for (let from = 0; from < spans.length; from += SPANS_PER_REQUEST)
      await send(exporter, spans.slice(from, from + SPANS_PER_REQUEST));
  } finally {
    await exporter.shutdown();
  }
}
