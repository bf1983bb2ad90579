import type { RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import type { Harness } from "#engine/harness/contract.ts";
import { loadAudience } from "#platform/access/audience.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Audience, Event, Run } from "#platform/db/generated/client.ts";
import type { Entry } from "#platform/record/append.ts";
import { toEvent } from "#platform/record/read.ts";
import { hidesBackground, historiesOf, READABLE_BY } from "../audience.ts";
import type { RunRow } from "../view.ts";
import type { Attempt } from "./attempt.ts";
import { fromSummary, TURN_EVENTS, turnsOf } from "./turns.ts";

/** Starts the key of an entry that was made from another harness's summary. Nothing before it is needed. */
const SUMMARY = "summary_";

export interface History {
  entries: Entry[];
  /** The background of each message that has one. */
  backgrounds: string[];
  /** Whether the conversation ends with a complete step that made no calls. */
  endsWithAnswer: boolean;
}

const formatOf = ({ value }: Entry): string | undefined => /^\{"format":"(\w+)"/.exec(value)?.[1];

async function storedEntries({ db }: Services, runIds: string[], { format }: Harness): Promise<Entry[]> {
  const where = { runId: { in: runIds } };
  const rows = await db.entry.findMany({ where, orderBy: { id: "asc" }, select: { key: true, value: true } });
  const all = rows.filter((entry) => formatOf(entry) === format);
  const from = all.findLastIndex(({ key }) => key.startsWith(SUMMARY));
  // A step that was retried is stored each time.
  return [...new Map(all.slice(Math.max(from, 0)).map((entry) => [entry.key, entry])).values()];
}

interface PastRun extends Pick<Run, "id" | "harness" | "requesterId" | "kind" | "audience" | "parentId"> {
  /** Not empty for the first run of a fork. */
  inherited: unknown[];
}

/** Returns the run and those before it whose turns its readers may see, oldest first. */
export function earlierRuns(
  db: DbClient,
  { history, channelId, requester }: RunRow,
  audience: Audience,
): Promise<PastRun[]> {
  // Without a channel, a run is private to its requester, even if an admin has written in the same thread.
  const isPersonal = channelId === null && audience !== "forge" && !requester.admin;
  const shared = { thread: { shares: { some: { userId: requester.id } } } };
  return db.run.findMany({
    where: {
      history: { in: Object.values(historiesOf(history)) },
      audience: { in: READABLE_BY[audience] },
      OR: isPersonal ? [{ requesterId: requester.id }, { audience: "forge" }, shared] : undefined,
    },
    select: {
      id: true,
      harness: true,
      requesterId: true,
      kind: true,
      audience: true,
      parentId: true,
      inherited: { select: { seq: true }, take: 1 },
    },
    orderBy: { id: "asc" },
  });
}

/** A workflow's child has its own copy of each message that it was given, so the model would read the text twice. */
function withoutPassedOn(rows: Event[], runs: readonly PastRun[]): Event[] {
  const workflows = new Set(runs.filter(({ kind }) => kind === "workflow").map(({ id }) => id));
  const messageIdOf = ({ runId, type, data }: Event): string | undefined =>
    workflows.has(runId) && (type === "message" || type === "delivered") ? (data as { id: string }).id : undefined;
  const passedOn = new Set(rows.flatMap((row) => (row.type === "delivered" && messageIdOf(row)) || []));
  return rows.filter((row) => !passedOn.has(messageIdOf(row) ?? ""));
}

/** Returns the events that make up these runs' turns, in order, after what a fork inherited that the audience may read. */
export async function readTurnRows(db: DbClient, runs: readonly PastRun[], audience: Audience): Promise<Event[]> {
  const where = { runId: { in: runs.map(({ id }) => id) }, type: { in: TURN_EVENTS } };
  const rows = withoutPassedOn(await db.event.findMany({ where, orderBy: [{ runId: "asc" }, { seq: "asc" }] }), runs);
  const fork = runs.find(({ inherited }) => inherited.length > 0);
  if (!fork) return rows;
  const OR = READABLE_BY[audience].map((readable) => ({ data: { path: ["audience"], equals: readable } }));
  return [...(await db.inheritedEvent.findMany({ where: { runId: fork.id, OR }, orderBy: { seq: "asc" } })), ...rows];
}

/**
 * Loads the harness's transcript of this run and earlier ones. It can lack turns that were cut short, or that ran on
 * another harness or version. Those are rebuilt from the record and stored, so the next resume sends the same bytes.
 */
export async function loadHistory(
  services: Services,
  attempt: Attempt,
  row: RunRow,
  harness: Harness,
): Promise<History> {
  const { db } = services;
  const { run } = attempt;
  // A resumed call's result, such as a person's answer, may not be written yet. This waits for all pending writes.
  if (row.attempt > 1) await attempt.record();
  const audience = await loadAudience(db, run.id);
  const runs = await earlierRuns(db, row, audience);
  if (runs.length === 1 && row.attempt === 1 && !runs[0]?.inherited.length)
    return { entries: [], backgrounds: [], endsWithAnswer: false };

  // A transcript and a summary hold what was private to their requester, so another person's turns come from the record.
  // So do those of a wider audience, whose transcript lacks what was kept from it, unless nothing came before them.
  const firstChange = runs.findIndex((past) => past.audience !== runs[0]?.audience);
  const sameAudience = runs.filter((past, index) => past.audience === audience || index < firstChange);
  const sameRequester = new Set(
    sameAudience.filter(({ requesterId }) => requesterId === run.requester.id).map(({ id }) => id),
  );
  const rows = await readTurnRows(db, runs, audience);
  const events = rows.map((event) => toEvent(event, { own: sameRequester.has(event.runId) }));
  // A posted review was not given its messages' background. Neither is a later one, but a private run needs it.
  const reviews = new Set(runs.filter(hidesBackground).map(({ id }) => id));
  const incomplete = new Set<string>();
  for (const [index, event] of events.entries()) {
    const runId = rows[index]?.runId ?? "";
    if (event.type !== "message" || !event.context || !reviews.has(runId)) continue;
    if (audience === "thread") incomplete.add(runId);
    else event.context = undefined;
  }
  // No transcript goes to a terminal or comes from one, since a shared host would have to trust it.
  const withTranscript = runs
    .filter(
      (past) =>
        sameRequester.has(past.id) && past.harness === run.harness && past.kind === "hosted" && run.kind === "hosted",
    )
    .map(({ id }) => id)
    .filter((id) => !incomplete.has(id));
  let stored = await storedEntries(services, withTranscript, harness);
  let turns = await turnsOf(db, events);

  const index = rows.findLastIndex(({ type, runId }) => type === "compaction" && sameRequester.has(runId));
  const compaction = rows[index];
  const summary = events[index] as RunEvent<"compaction">;
  if (compaction && !(withTranscript.includes(compaction.runId) && summary.format === harness.format)) {
    const id = `${SUMMARY}${compaction.runId}_${compaction.seq}`;
    const covered = (await turnsOf(db, events.slice(0, index))).length;
    turns = fromSummary(turns, covered, { ...summary, id });
    if (stored[0]?.key !== id) stored = [];
  }

  const keys = new Set(stored.map(({ key }) => key));
  const missing = turns.slice(turns.findLastIndex(({ id }) => keys.has(id)) + 1);
  const rebuilt = harness.toEntries(missing, run.model.card);
  if (rebuilt.length > 0 && run.kind === "hosted") await attempt.storeTranscript(rebuilt);

  const last = turns.at(-1);
  const lastEntry = stored.find(({ key }) => key === last?.id);
  const isWhole = lastEntry !== undefined && harness.isAnswer(lastEntry);
  const backgrounds = turns.flatMap((turn) => (turn.role === "user" && turn.background) || []);
  return { entries: [...stored, ...rebuilt], backgrounds, endsWithAnswer: isWhole && last?.role === "assistant" };
}
