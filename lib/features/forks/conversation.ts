import type { Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { type AttachmentRef, type CallRef, callKey, type RunEvent } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import { earlierRuns, readTurnRows } from "#engine/runs/attempt/history.ts";
import type { RunRow } from "#engine/runs/view.ts";
import { loadAudience } from "#platform/access/audience.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Event, Prisma } from "#platform/db/generated/client.ts";

const CUT_SHORT = "The thread was forked while this subagent was working. The files have what it had done by then.";

type Fields = Partial<CallRef> & { id?: string; attachments?: AttachmentRef[]; private?: unknown };
type Row = Pick<Event, "type" | "at"> & { data: Fields & Record<string, unknown> };

export interface Conversation {
  rows: Row[];
  /** When the call ended. */
  at: Date;
}

const fieldsOf = ({ data }: Event): Fields => data as Fields;
const keyOf = (row: Event): string => callKey(fieldsOf(row) as CallRef);
const isAnswer = ({ type }: Event): boolean => type === "tool_result" || type === "tool_refused";

/** Returns a run's events up to a call, with the results of the calls among them. Those can be recorded later. */
function upToCall(rows: Event[], call: RunEvent<"tool_call">): Event[] {
  const before = rows.filter(({ seq }) => seq <= call.seq);
  const made = new Set(before.filter(({ type }) => type === "tool_call").map(keyOf));
  const delivered = new Set(before.filter(({ type }) => type === "delivered").map((row) => fieldsOf(row).id));
  const { within } = call;
  const parent = within && callKey(within);
  const kept = rows.filter((row) => {
    if (row.seq < 0) return true;
    if (isAnswer(row)) return made.has(keyOf(row)) && keyOf(row) !== parent;
    if (row.type === "message" && !delivered.has(fieldsOf(row).id)) return false;
    return row.seq <= call.seq || (row.type === "text" && fieldsOf(row).step === call.step);
  });
  const cutShort = { type: "tool_result", data: { ...within, output: CUT_SHORT, isError: false } };
  return within ? [...kept, ...kept.slice(-1).map((last) => ({ ...last, ...cutShort }))] : kept;
}

/** Reads what the model had seen just after a call, less what the person who forks may not see. */
export async function readConversation(
  { db, actor }: Context,
  run: RunRow,
  call: RunEvent<"tool_call">,
): Promise<Conversation> {
  const readers = await loadAudience(db, run.id);
  const all = await earlierRuns(db, run, readers);
  const where = { id: { in: all.map(({ id }) => id), lte: run.id }, ...visibleRuns(actor) };
  const visible = new Set((await db.run.findMany({ where, select: { id: true } })).map(({ id }) => id));
  const runs = new Map(all.filter(({ id }) => visible.has(id)).map((past) => [past.id, past]));
  const rows = await readTurnRows(db, [...runs.values()], readers);
  const own = rows.filter(({ runId }) => runId === run.id);
  const answer = own.findLast((row) => row.seq > 0 && isAnswer(row) && keyOf(row) === callKey(call));
  if (!answer) throw new AppError("conflict", `Step ${call.seq} has not finished yet. Fork it when it has.`);

  const copies = [...rows.filter(({ runId }) => runId !== run.id), ...upToCall(own, call)].flatMap((row): Row[] => {
    const { requesterId, audience } = runs.get(row.runId) ?? run;
    const isOwn = requesterId === actor.id;
    // Another person's summary is private, so the fork gets the turns that it covers instead.
    if (row.type === "compaction" && !isOwn) return [];
    // Without `format`, a summary is not looked for in the harness's own transcript, which the fork lacks.
    const data = { audience, ...fieldsOf(row), format: undefined, ...(!isOwn && { private: undefined }) };
    return [{ type: row.type, at: row.at, data }];
  });
  return { rows: copies, at: answer.at };
}

/** Stores the conversation for a fork's first run. Images are copied too, since they go when their thread is deleted. */
export async function storeConversation(tx: DbClient, runId: string, { rows }: Conversation): Promise<void> {
  for (const attachment of rows.flatMap(({ data }) => data.attachments ?? [])) {
    const id = newId("att");
    await tx.$executeRaw`INSERT INTO attachments (id, name, mime, bytes)
      SELECT ${id}, name, mime, bytes FROM attachments WHERE id = ${attachment.id}`;
    attachment.id = id;
  }
  const data = rows.map((row, index) => ({ ...row, runId, seq: index - rows.length }));
  await tx.inheritedEvent.createMany({ data: data as Prisma.InheritedEventCreateManyInput[] });
}
