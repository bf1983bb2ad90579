import { createParser } from "eventsource-parser";
import type { Usage } from "#core/events.ts";
import type { Wire } from "./wires.ts";

export interface Meter {
  feed(chunk: Uint8Array): void;
  total(): Usage;
}

/** Reads the token counts out of an answer as it passes. */
export function openMeter(wire: Wire, isStream: boolean): Meter {
  const usage: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  function count(json: string): void {
    // Most events are text, and need no parsing.
    if (!json.includes('"usage"')) return;
    try {
      Object.assign(
        usage,
        Object.fromEntries(
          Object.entries(wire.usageIn(JSON.parse(json))).filter(([, value]) => Number.isFinite(value)),
        ),
      );
    } catch {
      // The harness reports an answer that cannot be read.
    }
  }

  const decoder = new TextDecoder();
  const parser = createParser({ onEvent: ({ data }) => count(data) });
  let whole = "";
  return {
    feed(chunk) {
      const text = decoder.decode(chunk, { stream: true });
      if (isStream) parser.feed(text);
      else whole += text;
    },
    total() {
      count(whole);
      return usage;
    },
  };
}
