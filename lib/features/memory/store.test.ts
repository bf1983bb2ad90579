import { expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { saveMemory } from "./store.ts";

test("a person's 100,001st memory is refused, and one that they already have is not", async () => {
  const db = await emptyDatabase();
  await db.user.createMany({ data: ["full", "other"].map((id) => ({ id, name: id })) });
  await db.$executeRaw`INSERT INTO memories (id, "userId", category, text, words, fingerprint, approved, source)
    SELECT n, 'full', 'fact', n, n, n, true, 'test' FROM generate_series(1, 99999) AS n`;
  const save = (userId, text) =>
    saveMemory(db, { userId, text, category: "fact", repo: null, approved: true, source: "test" });

  const last = await save("full", "The last");
  await expect(save("full", "One more")).rejects.toThrow("100,000 memories");
  expect((await save("full", "the last.")).id).toBe(last.id);
  expect((await save("other", "One more")).text).toBe("One more");
}, 120_000);
