import { expect, onTestFinished, test } from "vitest";
import { COLLECTOR_KEY, startCollector } from "#e2e/support/collector.ts";
import { readCollector } from "./collector.ts";
import { exportRun } from "./export.ts";

test("spans are sent as protobuf by default, and a collector's refusal is an error", async () => {
  const collector = await startCollector();
  onTestFinished(collector.close);
  const run = { id: "run_a", agent: "coding", model: "p/m", createdAt: new Date(), endedAt: new Date() };
  const db = { run: { findUnique: () => run }, event: { findMany: () => [] }, setting: { count: () => 0 } };
  const send = (key) => {
    const variables = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_EXPORTER_OTLP_HEADERS: `x-api-key=${key}` };
    return exportRun({ db, config: { current: { variables } } }, readCollector(variables), run.id);
  };
  await expect(send("wrong")).rejects.toThrow("Unauthorized");
  await send(COLLECTOR_KEY);
  expect(collector.bodies).toEqual([
    { type: "application/x-protobuf", text: expect.stringMatching(/service\.name.*switchboard.*invoke_agent coding/s) },
  ]);
});
