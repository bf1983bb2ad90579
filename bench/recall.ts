import { readEnv } from "#core/env.ts";
import { newId } from "#core/ids.ts";
import { scratchFolder } from "#e2e/support/files.ts";
import { recall } from "#features/memory/search.ts";
import { indexMemories } from "#features/memory/sql.ts";
import { textColumns } from "#features/memory/store.ts";
import { closeDatabase, type Database, openDatabase } from "#platform/db/open.ts";
import { type Benchmark, median } from "./report.ts";

const VOCABULARY = 20_000;
const BATCH = 1000;
const QUERIES = 300;
const REACH = {
  userId: "owner",
  repo: "https://example.test/app",
  categories: ["preference", "fact", "project", "instruction"] as const,
};

/** Returns a seeded sentence generator whose word frequencies follow Zipf's law, as in real text. */
function sentences(seed: number): (words: number) => string {
  function word(): string {
    seed = (seed * 48_271) % 2_147_483_647;
    return `w${Math.floor(VOCABULARY ** (seed / 2_147_483_647))}`;
  }
  return (words) => Array.from({ length: words }, word).join(" ");
}

/** Creates a database with this many memories. One user owns them all, which is the slowest case to search. */
async function databaseOf(size: number): Promise<Database> {
  const database = await openDatabase(
    { root: readEnv().root, home: scratchFolder("recall"), databaseUrl: undefined },
    true,
  );
  const { db, sql } = database;
  const sentence = sentences(1);
  await db.user.create({ data: { id: REACH.userId, name: REACH.userId } });
  for (let made = 0; made < size; made += BATCH) {
    const data = Array.from({ length: BATCH }, (_, at) => {
      const category = REACH.categories[at % REACH.categories.length] ?? "fact";
      const repo = category === "project" ? REACH.repo : null;
      return {
        id: newId("mem"),
        userId: REACH.userId,
        category,
        repo,
        approved: true,
        source: "bench",
        ...textColumns(sentence(10)),
      };
    });
    await db.memory.createMany({ data });
    await indexMemories(
      db,
      data.map(({ id }) => id),
    );
  }
  await sql.query("VACUUM ANALYZE");
  return database;
}

/** Times the search directly on the embedded database, so that HTTP overhead does not hide how it scales. */
export const recallAtScale: Benchmark = async function* () {
  const sides = [await databaseOf(100_000), await databaseOf(1000)].map((database) => ({
    database,
    times: [] as number[],
  }));
  const sentence = sentences(2);
  for (let round = 0; round < QUERIES; round++) {
    const query = sentence(5);
    for (const { database, times } of sides) {
      const began = performance.now();
      await recall(database, REACH, query, 10);
      times.push(performance.now() - began);
    }
  }
  const [ours = Number.NaN, peer = Number.NaN] = sides.map(({ times }) => median(times));
  yield { measure: "Recall over 100,000 memories", unit: "ms", ours, peer, peerName: "over 1,000" };
  for (const { database } of sides) await closeDatabase(database);
};
