import { expect, test } from "vitest";
import { keyOfOrigin } from "#core/origin.ts";
import { releasedDatabase } from "#e2e/support/database.ts";

test("of the threads that 0.1.0 stored, only those that GitHub began get an origin", async () => {
  const { db, upgrade } = await releasedDatabase();
  await db.exec(`INSERT INTO users (id, name) VALUES ('u', 'u')`);
  const surfacesByThread = {
    "gh-issue-7-99": ["github", "run", "web", "github"],
    "gh-issue-8-99": ["cli", "github"],
    "gh-pull-5-99": ["github"],
    "gh-pull-5-99-at-0123456789ab": ["github"],
    "gh-pull-5-99-review": ["github"],
    thr_1: ["slack", "github"],
  };
  for (const [thread, surfaces] of Object.entries(surfacesByThread)) {
    await db.query(`INSERT INTO threads (id, "updatedAt") VALUES ($1, now())`, [thread]);
    for (const [index, surface] of surfaces.entries())
      await db.query(
        `INSERT INTO runs (id, "threadId", history, "parentId", surface, "createdAt", "requesterId", request, agent, harness, "harnessScope", model, mode, preset)
         VALUES ($1, $2, $2, $3, $4, to_timestamp($5), 'u', '', 'coding', 'pi', 'defaults', 'm', 'default', '{}')`,
        [`${thread}/${index}`, thread, surface === "run" ? `${thread}/0` : null, surface, index],
      );
  }
  await upgrade();

  const { rows } = await db.query(`SELECT origin, "originKey",
    ARRAY(SELECT audience::text FROM runs WHERE "threadId" = threads.id ORDER BY "createdAt") AS audiences
    FROM threads ORDER BY id COLLATE "C"`);
  const begun = (place, audiences = ["forge"]) => {
    const origin = { kind: "forge", forge: "github", repoId: "99", ...place };
    return { origin, originKey: keyOfOrigin(origin) ?? null, audiences };
  };
  const ordinary = { origin: null, originKey: null, audiences: ["thread", "thread"] };
  expect(rows).toEqual([
    begun({ type: "issue", number: 7 }, ["forge", "forge", "thread", "thread"]),
    ordinary,
    begun({ type: "pull", number: 5 }),
    begun({ type: "pull", number: 5, purpose: "head" }),
    begun({ type: "pull", number: 5, purpose: "review" }),
    ordinary,
  ]);
});
