import type { PGlite } from "@electric-sql/pglite";
import { fromPglite } from "pg-boss";
import { PrismaPGlite } from "pglite-prisma-adapter";
import { logged } from "#core/log.ts";
import type { Driver, Sql } from "./driver.ts";
import { type Engine, openEngine } from "./engine.ts";

/** PGlite has no autovacuum and no checkpointer. */
const VACUUM_EVERY_MS = 5 * 60_000;

function sqlOn(client: Pick<PGlite, "query">): Sql {
  return { query: async <Row>(text: string, values?: unknown[]) => (await client.query<Row>(text, values)).rows };
}

/** The library's own adapter reports a commit that failed as done. */
function adapterOn(engine: Engine): PrismaPGlite {
  const over = (client: Engine): PrismaPGlite => new PrismaPGlite(client as unknown as PGlite);
  const factory = over(engine);
  factory.connect = async () => {
    const adapter = await over(engine).connect();
    adapter.startTransaction = async () => {
      let outcome: Promise<unknown> | undefined;
      const transaction: Engine["transaction"] = (work) => {
        const whole = engine.transaction(work);
        outcome = whole;
        return whole;
      };
      const tx = await (await over({ ...engine, transaction }).connect()).startTransaction();
      const commit = tx.commit.bind(tx);
      tx.commit = async () => void (await Promise.all([commit(), outcome]));
      return tx;
    };
    return adapter;
  };
  return factory;
}

export async function openEmbedded(folder: string): Promise<Driver> {
  const engine = await openEngine(folder);
  const vacuum = setInterval(() => {
    engine
      .exec("VACUUM ANALYZE")
      .then(() => engine.exec("CHECKPOINT"))
      .catch(logged("vacuum failed"));
  }, VACUUM_EVERY_MS).unref();

  return {
    ...sqlOn(engine),
    kind: "embedded",
    countPrepared: engine.countPrepared,
    adapter: adapterOn(engine),
    queueOptions: { db: fromPglite(engine), backend: "pglite" },
    transaction: (work) => engine.transaction((tx) => work({ ...sqlOn(tx), script: (text) => tx.exec(text) })),
    async close() {
      clearInterval(vacuum);
      await engine.close();
    },
  };
}
