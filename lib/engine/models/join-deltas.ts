// A provider sends an event for each token, and a harness does far more work for each event than for each character. So
// tokens that arrive together are passed on as one event.
import type { ApiFormatAdapter, Body, DeltaPlace } from "./formats/api-format.ts";
import { parseEvent } from "./response.ts";

/** The longest that text waits for more. Any other event sends it at once, so a step never ends later. */
const HOLD_MS = 40;
const AFTER_EVENT = /(?<=\n\r?\n)/;
const ONE_EVENT = /^((?:event:[^\r\n]*\r?\n)?data: ?)([^\r\n]*)\r?\n\r?\n$/;
/** These differ from one event to the next, and no harness reads them. */
const VOLATILE = { obfuscation: undefined, sequence_number: undefined, created: undefined };

interface Delta extends DeltaPlace {
  /** The event as the provider sent it. */
  raw: string;
  /** What comes before its data. */
  head: string;
  event: Body;
  texts: string[];
  /** All of the event but its text. Only events that agree in this are joined. */
  shape: string;
}

function readDelta(wire: ApiFormatAdapter, raw: string): Delta | undefined {
  const [, head = "", data] = ONE_EVENT.exec(raw) ?? [];
  const event = data ? parseEvent(data) : undefined;
  const place = event && wire.findDelta?.(event);
  const text = place?.holder[place.field];
  if (!event || !place || typeof text !== "string") return undefined;
  place.holder[place.field] = "";
  return { ...place, raw, head, event, texts: [text], shape: head + JSON.stringify({ ...event, ...VOLATILE }) };
}

function toEvent({ raw, head, event, holder, field, texts }: Delta): string {
  if (texts.length === 1) return raw;
  holder[field] = texts.join("");
  return `${head}${JSON.stringify(event)}\n\n`;
}

export interface DeltaJoiner {
  /** Takes whole lines of the stream. */
  add(lines: Buffer): void;
  /** Sends whatever is waiting. Call it when the stream ends, for any reason. */
  flush(): void;
}

export function joinDeltas(wire: ApiFormatAdapter, send: (lines: Buffer) => void): DeltaJoiner {
  let held: Delta | undefined;
  let timer: NodeJS.Timeout | undefined;

  function takeHeld(): string {
    const event = held ? toEvent(held) : "";
    clearTimeout(timer);
    [held, timer] = [undefined, undefined];
    return event;
  }

  function flush(): void {
    if (held) send(Buffer.from(takeHeld()));
  }

  function add(lines: Buffer): void {
    let ready = "";
    for (const raw of String(lines).split(AFTER_EVENT)) {
      const delta = readDelta(wire, raw);
      if (delta && delta.shape === held?.shape) held.texts.push(...delta.texts);
      else {
        ready += takeHeld() + (delta ? "" : raw);
        held = delta;
      }
    }
    if (ready) send(Buffer.from(ready));
    if (held) timer ??= setTimeout(flush, HOLD_MS);
  }

  return { add, flush };
}
