import { AppError } from "#core/errors.ts";
import { hasPrivilegesOf } from "#platform/access/privileges.ts";
import { fileValues } from "#platform/config/layers.ts";
import type { Config } from "#platform/config/load.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { User } from "#platform/db/generated/client.ts";

// Lists every `userId` column and foreign key to users. It reads the catalog, so tables added later are included.
const USER_COLUMNS = `
SELECT c.oid::regclass::text AS table, quote_ident(a.attname) AS column
FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
WHERE c.relkind = 'r' AND c.relnamespace = current_schema()::regnamespace AND NOT a.attisdropped
  AND (a.attname = 'userId' OR EXISTS (
    SELECT FROM pg_constraint k
    WHERE k.conrelid = c.oid AND k.confrelid = 'users'::regclass AND k.conkey = ARRAY[a.attnum]))`;

/** Lists the other columns of a table's primary key, if the key includes the given column. */
const REST_OF_KEY = `
SELECT (SELECT coalesce(json_agg(quote_ident(o.attname)), '[]') FROM pg_attribute o
  WHERE o.attrelid = i.indrelid AND o.attnum = ANY (i.indkey) AND o.attnum <> a.attnum)::text AS others
FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey)
WHERE i.indisprimary AND i.indrelid = $1::text::regclass AND quote_ident(a.attname) = $2`;

/**
 * Reassigns one user's rows to the other. Rows that both users have, such as a membership, are dropped as duplicates.
 * Any other conflict rolls back the merge.
 */
async function moveRows(tx: DbClient, table: string, column: string, from: User, into: User): Promise<void> {
  for (const row of await tx.$queryRawUnsafe<{ others: string }[]>(REST_OF_KEY, table, column)) {
    const others: string[] = JSON.parse(row.others);
    const same = [`theirs.${column} = $2`, ...others.map((other) => `theirs.${other} = mine.${other}`)].join(" AND ");
    const clashing = `mine.${column} = $1 AND EXISTS (SELECT FROM ${table} theirs WHERE ${same})`;
    await tx.$executeRawUnsafe(`DELETE FROM ${table} mine WHERE ${clashing}`, from.id, into.id);
  }
  await tx.$executeRawUnsafe(`UPDATE ${table} SET ${column} = $2 WHERE ${column} = $1`, from.id, into.id);
}

/**
 * Merges user settings. If both users set a key, the later change wins. The removed user's config.yaml values are kept
 * too.
 */
async function moveSettings(tx: DbClient, config: Config, from: User, into: User): Promise<void> {
  const scope = "user";
  const inFile = fileValues(config, { scope, ...into });
  const rows = await tx.setting.findMany({
    where: { scope, owner: { in: [from.id, into.id] } },
    orderBy: { updatedAt: "asc" },
  });
  const kept = new Map([
    ...Object.entries(fileValues(config, { scope, ...from })).filter(([key]) => !(key in inFile)),
    ...rows.map(({ key, value }): [string, unknown] => [key, value]),
  ]);
  await tx.setting.deleteMany({ where: { scope, owner: { in: [from.id, into.id] } } });
  await tx.setting.createMany({
    data: [...kept].map(([key, value]) => ({
      scope,
      owner: into.id,
      key,
      value: value as string,
      fileValue: JSON.stringify(inFile[key]) ?? null,
    })),
  });
}

/** Moves everything that one user owns to another user, and deletes the first. */
export async function mergeUsers(tx: DbClient, config: Config, fromId: string, intoId: string): Promise<void> {
  // The lock blocks new runs, because a run's row references its requester.
  await tx.$executeRaw`SELECT 1 FROM users WHERE id IN (${fromId}, ${intoId}) ORDER BY id FOR UPDATE`;
  const from = await tx.user.findUniqueOrThrow({ where: { id: fromId } });
  const into = await tx.user.findUniqueOrThrow({ where: { id: intoId } });
  // A live run keeps its requester in memory, and would keep writing rows for the deleted user.
  if (await tx.run.count({ where: { requesterId: from.id, endedAt: null } }))
    throw new AppError("conflict", `${from.name} has a live run. Try again when it has ended.`);
  // The inviter may have kept access to an invited account, so that account must not gain grants.
  if (from.invitedBy || (into.invitedBy && !hasPrivilegesOf(into, from)))
    throw new AppError(
      "forbidden",
      `${from.invitedBy ? from.name : into.name} was invited by someone who is not an admin, and may not gain grants by linking.`,
    );

  for (const { table, column } of await tx.$queryRawUnsafe<{ table: string; column: string }[]>(USER_COLUMNS))
    await moveRows(tx, table, column, from, into);
  await moveSettings(tx, config, from, into);
  const data = {
    admin: from.admin || into.admin,
    admitted: from.admitted || into.admitted,
    grants: [...new Set([...into.grants, ...from.grants])],
  };
  await tx.user.update({ where: { id: into.id }, data });
  await tx.user.updateMany({ where: { invitedBy: from.id }, data: { invitedBy: into.id } });
  await tx.user.delete({ where: { id: from.id } });
}
