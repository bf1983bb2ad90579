import { expect, test } from "vitest";
import { readCollector } from "./collector.ts";
import { spansOf } from "./spans.ts";

test("the standard variables choose the collector, and a bad one is named", () => {
  const at = (address, more) => readCollector({ OTEL_EXPORTER_OTLP_ENDPOINT: address, ...more });
  expect(at(undefined)).toBeUndefined();
  expect(at("http://otel:4318", { OTEL_SDK_DISABLED: "true" })).toBeUndefined();
  for (const address of ["http://otel:4318", " http://otel:4318/ ", "http://otel:4318/v1/traces"])
    expect(at(address)).toMatchObject({ url: "http://otel:4318/v1/traces", protocol: "http/protobuf" });
  expect(at("http://a", { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "http://b/in" }).url).toBe("http://b/in");
  expect(() => at("otel:4318")).toThrow("starts with https://");
  expect(() => at("http://otel", { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" })).toThrow('not "grpc"');
});

const at = "2027-01-01T00:00:10.000Z";
const run = { id: "run_a", agent: "coding", model: "google/gemini", kind: "hosted", status: "succeeded" };

test("a model call counts cached tokens as input, and a failed one is an error", () => {
  const usage = { input: 1, output: 2, cacheRead: 30, cacheWrite: 400 };
  const call = { type: "model_call", at, ms: 4000, model: "google/a/b", usage, costUsd: null };
  const [, served, failed] = spansOf(run, [
    { ...call, seq: 1, status: 200 },
    { ...call, seq: 2, status: 529 },
  ]);
  expect(served).toMatchObject({
    name: "chat a/b",
    start: new Date("2027-01-01T00:00:06Z"),
    error: undefined,
    attributes: { "gen_ai.provider.name": "gcp.gemini", "gen_ai.usage.input_tokens": 431 },
  });
  expect(failed.error).toBe("529");
});

test("a child run sits under its parent, and a subagent's call under the call that started it", () => {
  const outer = { type: "tool_call", at, step: "s1", callId: "c", tool: "subagent" };
  const inner = { ...outer, step: "s2", tool: "bash", within: { step: "s1", callId: "c" } };
  const [root, first, second] = spansOf(run, [outer, inner, { ...inner, type: "tool_refused", reason: "No." }]);
  expect([root.parentId, first.parentId, second.parentId]).toEqual([undefined, root.id, first.id]);
  expect(second.error).toBe("refused");
  expect(spansOf({ ...run, id: "run_b", parentId: "run_a" }, [])[0].parentId).toBe(root.id);
});
