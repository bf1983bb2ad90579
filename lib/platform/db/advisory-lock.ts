import type { Driver } from "./driver.ts";

/** A node that is paused while it holds the lock loses it after this long. */
const MAX_HOLD = "2min";

/** Runs `work` on one node at a time. The lock has a connection of its own, so `work` may use the database freely. */
export async function withAdvisoryLock(sql: Driver, name: string, work: () => Promise<unknown>): Promise<void> {
  // The embedded database has one node, and only one connection.
  if (sql.kind === "embedded") return void (await work());
  await sql.transaction(async (tx) => {
    await tx.script(`SET LOCAL idle_in_transaction_session_timeout = '${MAX_HOLD}'`);
    await tx.query("SELECT pg_advisory_xact_lock(hashtext($1))", [name]);
    await work();
  });
}
