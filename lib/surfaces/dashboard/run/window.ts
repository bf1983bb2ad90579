import { z } from "zod";
import { command } from "#core/command.ts";
import { callKey, type RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { openCalls } from "#engine/runs/calls.ts";
import { undelivered } from "#engine/runs/follow-ups.ts";
import { runId } from "#engine/runs/request.ts";
import { readEvents } from "#platform/record/read.ts";
import { type OpenedRun, openRun } from "./reader.ts";
import { relatedEvents, type Search, searchEvents } from "./sql.ts";
import { type ShownEvent, truncateEvent, truncateEvents } from "./truncate.ts";

/** Enough for about 25 steps. */
const PAGE_EVENTS = 125;
const EVENTS_BEFORE_STEP = 30;
const PAGE_MATCHES = 40;

/** One page of a record. */
export interface RecordWindow {
  events: ShownEvent[];
  /** How many events a page holds. */
  size: number;
  /** The `from` of the next page, if there is one. */
  later?: number;
  /** Whether more events will arrive, which the page should stream. */
  follows: boolean;
  /** The `seq` of the step selected in the URL. If that event is part of a tool call, this is the call's `seq`. */
  selected?: number;
}

const keyOf = (event: RunEvent): string | undefined =>
  "callId" in event ? callKey(event) : event.type === "message" || event.type === "delivered" ? event.id : undefined;
const keysOf = (events: RunEvent[]): string[] => events.flatMap((event) => keyOf(event) ?? []);
const inOrder = (events: RunEvent[]): RunEvent[] =>
  [...new Map(events.map((event) => [event.seq, event])).values()].sort((a, b) => a.seq - b.seq);

async function readPage(
  { db, sql }: Services,
  reading: OpenedRun,
  from?: number,
  step?: number,
): Promise<RecordWindow> {
  const { run, own } = reading;
  const lastPage = Math.max(1, run.lastSeq - PAGE_EVENTS + 1);
  const start = Math.min(lastPage, from ?? (step ? Math.max(1, step - EVENTS_BEFORE_STEP) : lastPage));
  // The last page has a higher limit, to include events recorded since the run's row was read.
  const page = await readEvents(db, run.id, {
    after: start - 1,
    limit: PAGE_EVENTS * (start === lastPage ? 2 : 1),
    own,
  });
  const end = page.at(-1)?.seq ?? run.lastSeq;
  const isLast = end >= run.lastSeq;
  const endings = isLast
    ? []
    : await relatedEvents(sql, reading, keysOf([...openCalls(page), ...undelivered(page)]), end);

  const [chosen] = keysOf(page.filter(({ seq }) => seq === step));
  const isChosen = (event: RunEvent): boolean => chosen !== undefined && keyOf(event) === chosen;
  const events = [...page, ...endings];
  return {
    events: inOrder([...truncateEvents(events), ...events.filter(isChosen)]),
    size: PAGE_EVENTS,
    later: isLast ? undefined : end + 1,
    follows: isLast && !run.endedAt,
    selected: page.find(isChosen)?.seq ?? step,
  };
}

async function readMatches(
  { sql }: Services,
  reading: OpenedRun,
  search: Omit<Search, "limit">,
): Promise<RecordWindow> {
  const found = await searchEvents(sql, reading, { ...search, limit: PAGE_MATCHES + 1 });
  const matches = found.slice(0, PAGE_MATCHES);
  const events = inOrder([...matches, ...(await relatedEvents(sql, reading, keysOf(matches), 0))]);
  return {
    // Matching events are not truncated, because the search text may be anywhere in a long output.
    events: events.map((event) =>
      search.text && matches.some(({ seq }) => seq === event.seq) ? event : truncateEvent(event),
    ),
    size: PAGE_MATCHES,
    later: found[PAGE_MATCHES]?.seq,
    follows: false,
  };
}

const seq = z.int32().positive().optional();

export const runWindow = command({
  name: "dashboard.steps",
  summary: "Read one page of a run's record: its last, the one around a step, or what matches a search",
  internal: true,
  input: z.strictObject({
    id: runId,
    from: seq,
    step: seq,
    text: z.string().optional(),
    errors: z.boolean().default(false),
  }),
  async run(context, { id, from, step, text, errors }): Promise<RecordWindow> {
    const reading = await openRun(context, id);
    return text || errors
      ? readMatches(context, reading, { text, errors, from: from ?? 1 })
      : readPage(context, reading, from, step);
  },
});
