import { createParser } from "eventsource-parser";
import type { EventData, Usage } from "#core/events.ts";
import { estimateCost, guessUsage } from "./estimate.ts";
import { API_FORMAT_ADAPTERS } from "./formats/api-formats.ts";
import { type Billing, calculateCost, type Model } from "./model.ts";

/** No context window is this large, and a run's totals must fit in the database's columns. */
const MAX_COUNT = 1e8;

/** Matches the JSON strings that carry a model's output, in any API format. */
const WRITTEN =
  /"(?:text|content|thinking|reasoning|reasoning_content|delta|arguments|partial_json)":\s*"([^"\\]*(?:\\.[^"\\]*)*)"/g;

export interface Meter {
  feed(chunk: Uint8Array): void;
  /** Returns the usage and cost. `ended` is true if the response body was received to its end. */
  read(ended: boolean): Pick<EventData["model_call"], "usage" | "costUsd" | "partial" | "estimate">;
}

function isCredible([name, value]: [string, unknown]): boolean {
  if (typeof value !== "number" || !(value >= 0 && value <= MAX_COUNT)) return false;
  return name === "billedUsd" || Number.isInteger(value);
}

/** Returns a meter that reads token counts from a response as it streams through. */
export function openMeter(model: Model, status: number, contentType = "", requestBytes = 0): Meter {
  const wire = API_FORMAT_ADAPTERS[model.card.wire];
  const isStream = status < 300 && contentType.includes("event-stream");
  const counts: Partial<Usage> & Billing = {};
  let isComplete = false;
  let written = 0;
  function count(json: string): void {
    isComplete ||= wire.lastEvent.test(json);
    for (const [, text = ""] of json.matchAll(WRITTEN)) written += text.length;
    // Most events are text, and need no parsing.
    if (!json.includes('"usage')) return;
    try {
      const found = Object.entries(wire.parseUsage(JSON.parse(json) as never));
      Object.assign(counts, Object.fromEntries(found.filter(isCredible)));
    } catch {
      // The harness reports a malformed response, so it is ignored here.
    }
  }

  const decoder = new TextDecoder();
  const parser = createParser({ onEvent: ({ data }) => count(data) });
  let unstreamed = "";
  return {
    feed(chunk) {
      const text = decoder.decode(chunk, { stream: true });
      if (isStream) parser.feed(text);
      else unstreamed += text;
    },
    read(ended) {
      // The last event may lack the empty line that ends it.
      if (isStream) parser.feed("\n\n");
      else count(unstreamed);
      const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = counts;
      const usage = { input, output, cacheRead, cacheWrite };
      // A provider that fails midway sends an error event and then closes the stream normally.
      const partial = !(isStream ? isComplete : ended) || undefined;
      // Some servers send counts of 0 when they have no counts.
      const hasCounts = counts.billedUsd !== undefined || Object.values(usage).some(Boolean);
      const isUnreported = status < 300 && !partial && !hasCounts;
      const costUsd = isUnreported ? null : calculateCost(model, usage, counts);
      if (!partial && costUsd !== null) return { usage, costUsd, partial };
      const sizes = { request: requestBytes, answer: written };
      const estimate = estimateCost(model, partial || isUnreported ? guessUsage(model, sizes, usage) : usage);
      return { usage, costUsd, partial, estimate };
    },
  };
}
