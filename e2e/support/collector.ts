import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

export const COLLECTOR_KEY = "otel-7d31f0a9c2";

/** Starts an OTLP/HTTP receiver that needs a key. It keeps every body, and the spans of those that are JSON. */
export async function startCollector() {
  const collector = { spans: [], bodies: [], refuseNext: false };
  const http = createServer(async (request, response) => {
    const { url, method, headers } = request;
    const body = await buffer(request);
    const type = headers["content-type"];
    if (method !== "POST" || url !== "/v1/traces") return response.writeHead(404).end();
    if (headers["x-api-key"] !== COLLECTOR_KEY) return response.writeHead(401).end();
    if (!["application/json", "application/x-protobuf"].includes(type)) return response.writeHead(415).end();
    if (collector.refuseNext) {
      collector.refuseNext = false;
      return response.writeHead(500).end();
    }
    collector.bodies.push({ type, text: body.toString() });
    const { resourceSpans = [] } = type === "application/json" ? JSON.parse(body) : {};
    for (const span of resourceSpans.flatMap(({ scopeSpans }) => scopeSpans).flatMap(({ spans }) => spans)) {
      const pairs = span.attributes.map(({ key, value }) => [key, Object.values(value)[0]]);
      collector.spans.push({ ...span, attributes: Object.fromEntries(pairs) });
    }
    response.writeHead(200, { "content-type": type }).end(type === "application/json" ? "{}" : "");
  }).listen(0, "127.0.0.1");
  await once(http, "listening");
  const url = `http://127.0.0.1:${http.address().port}`;
  return Object.assign(collector, { url, close: () => http.close().closeAllConnections() });
}
