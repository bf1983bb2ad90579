import { createParser } from "eventsource-parser";
import type { Usage } from "#core/events.ts";
import type { Wire } from "./wires/wire.ts";

export interface Meter {
  feed(chunk: Uint8Array): void;
  /** `counted` is false if the provider reported nothing, and `whole` true once a stream's last event has passed. */
  read(): { usage: Usage; counted: boolean; whole: boolean };
}

/** Reads the token counts out of an answer as it passes. */
export function openMeter(wire: Wire, isStream: boolean): Meter {
  const counts: Partial<Usage> = {};
  let whole = false;
  function count(json: string): void {
    whole ||= wire.lastEvent.test(json);
    // Most events are text, and need no parsing.
    if (!json.includes('"usage')) return;
    try {
      const found = Object.entries(wire.usageIn(JSON.parse(json) as never));
      Object.assign(counts, Object.fromEntries(found.filter(([, value]) => Number.isFinite(value))));
    } catch {
      // The harness reports an answer that cannot be read.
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
    read() {
      count(unstreamed);
      return {
        usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, ...counts },
        counted: Object.keys(counts).length > 0,
        whole,
      };
    },
  };
}
