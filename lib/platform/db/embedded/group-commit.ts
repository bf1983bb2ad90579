import type { Driver } from "../driver.ts";

interface Write extends PromiseWithResolvers<number> {
  statement: Parameters<Driver["countPrepared"]>;
}

/**
 * PostgreSQL lets commits that come together share one sync to the disk. With a single session it cannot,
 * and a slow disk would cap the whole node's steps. So writes that wait behind another share a transaction.
 */
export function inGroups(sql: Pick<Driver, "countPrepared" | "transaction">): Driver["countPrepared"] {
  let waiting: Write[] = [];
  let last: Promise<unknown> = Promise.resolve();

  const alone = ({ statement, resolve, reject }: Write): Promise<void> =>
    sql.countPrepared(...statement).then(resolve, reject);

  async function together(writes: Write[]): Promise<void> {
    const counts: number[] = [];
    try {
      await sql.transaction(async (tx) => {
        for (const { statement } of writes) counts.push(await tx.countPrepared(...statement));
      });
      for (const [index, count] of counts.entries()) writes[index]?.resolve(count);
    } catch (error) {
      // One bad write must not fail the rest. But a commit that failed may still be on the disk, so it is not tried again.
      if (counts.length === writes.length) for (const { reject } of writes) reject(error);
      else await Promise.all(writes.map(alone));
    }
  }

  function flush(): Promise<unknown> {
    const writes = waiting;
    waiting = [];
    return writes.length > 1 ? together(writes) : Promise.all(writes.map(alone));
  }

  return (...statement) => {
    const write = { statement, ...Promise.withResolvers<number>() };
    if (waiting.push(write) === 1) last = last.then(flush);
    return write.promise;
  };
}
