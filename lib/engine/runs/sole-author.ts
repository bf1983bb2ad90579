// A model quotes what it has seen to whoever writes to it. So a run gets either its requester's private data or a
// teammate's words, whichever comes first.
import type { Actor } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { listAuthors } from "#platform/record/authors.ts";
import { PRIVATE_FRAMES } from "#platform/record/private.ts";
import type { AttemptContext } from "./hooks.ts";

export type WrittenRun = Pick<Run, "id" | "threadId" | "requesterId" | "audience">;

/** Returns the name of someone other than the requester who has written to the run, if anyone has. */
export async function findOtherAuthor({
  db,
  run,
}: {
  db: DbClient;
  run: AttemptContext["run"];
}): Promise<string | undefined> {
  return (await listAuthors(db, run.id)).find((author) => author !== run.requester.name);
}

/** Refuses to use something of the requester's own once anyone else has steered the run, and so could ask for it. */
export async function requireSoleAuthor(context: AttemptContext, what: string): Promise<void> {
  const other = await findOtherAuthor(context);
  const { name } = context.run.requester;
  if (other) throw new AppError("forbidden", `${other} has written to this run, so it may not use ${name}'s ${what}.`);
}

/** A run is given its requester's earlier turns in the thread with their private parts, so those count too. */
async function hasSeenPrivateData(db: DbClient, { threadId, requesterId }: WrittenRun): Promise<boolean> {
  const frame = `<(${PRIVATE_FRAMES.join("|")})[ >]`;
  // A use of a memory is stored before the preface that holds it is recorded.
  const found = await db.$queryRaw<unknown[]>`
    WITH own AS (SELECT id FROM runs WHERE "threadId" = ${threadId} AND "requesterId" = ${requesterId})
    SELECT 1 FROM (SELECT "runId", type, data FROM events UNION ALL SELECT "runId", type, data FROM inherited_events) AS events
    WHERE "runId" IN (SELECT id FROM own) AND CASE
      WHEN type IN ('tool_call', 'message') THEN data->'private' IS NOT NULL
      WHEN type = 'delivered' THEN data->'private'->>'preface' ~ ${frame} END
    UNION ALL SELECT 1 FROM memory_uses WHERE "runId" IN (SELECT id FROM own)
    LIMIT 1`;
  return found.length > 0;
}

/** Whether the actor must not write to this run, because it has seen its requester's private data. Admins are no exception. */
export async function isClosedTo(db: DbClient, actor: Actor, run: WrittenRun): Promise<boolean> {
  if (run.requesterId === actor.id || run.audience === "forge") return false;
  // A call that was refused because this person had written is recorded as private too.
  return (await hasSeenPrivateData(db, run)) && !(await listAuthors(db, run.id)).includes(actor.name);
}

/** Call this with the run locked, so that a private call is either found here or sees the actor's words. */
export async function requireOpenTo(db: DbClient, actor: Actor, run: WrittenRun): Promise<void> {
  if (!(await isClosedTo(db, actor, run))) return;
  const { name } = await db.user.findUniqueOrThrow({ where: { id: run.requesterId } });
  throw new AppError(
    "conflict",
    `This run has seen ${name}'s private memory or accounts, so you cannot write to it, even to give a reason for a denial. Wait for it to end, or stop it with \`runs stop ${run.id}\`. Your next request then goes on without them.`,
  );
}
