import type { Driver } from "../driver.ts";

interface Write extends PromiseWithResolvers<number> {
  statement: Parameters<Driver["countPrepared"]>;
}

/**
 * Groups waiting writes into one transaction, so that they share one disk sync. PostgreSQL does this for concurrent
 * commits, but PGlite has a single session, so a slow disk would limit the whole node's step rate.
 */
export function withGroupCommit(sql: Pick<Driver, "countPrepared" | "transaction">): Driver["countPrepared"] {
  let waiting: Write[] = [];
  let last: Promise<unknown> = Promise.resolve();

  const writeAlone = ({ statement, resolve, reject }: Write): Promise<void> =>
    sql.countPrepared(...statement).then(resolve, reject);

  async function writeTogether(writes: Write[]): Promise<void> {
    const counts: number[] = [];
    try {
      await sql.transaction(async (tx) => {
        for (const { statement } of writes) counts.push(await tx.countPrepared(...statement));
      });
      for (const [index, count] of counts.entries()) writes[index]?.resolve(count);
    } catch (error) {
      // Retry the writes separately, so that one bad write does not fail the others. A failed commit is not retried,
      // because it may have reached the disk.
      if (counts.length === writes.length) for (const { reject } of writes) reject(error);
      else await Promise.all(writes.map(writeAlone));
    }
  }

  function flush(): Promise<unknown> {
    const writes = waiting;
    waiting = [];
    return writes.length > 1 ? writeTogether(writes) : Promise.all(writes.map(writeAlone));
  }

  return (...statement) => {
    const write = { statement, ...Promise.withResolvers<number>() };
    if (waiting.push(write) === 1) last = last.then(flush);
    return write.promise;
  };
}
