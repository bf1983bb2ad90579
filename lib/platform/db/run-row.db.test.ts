import { expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { lockRun } from "./run-row.ts";

test("lockRun finds only a live run on the given attempt, and returns its stop", async () => {
  const db = await emptyDatabase();
  await db.$executeRaw`INSERT INTO users (id, name) VALUES ('u', 'u')`;
  await db.$executeRaw`INSERT INTO threads (id, "updatedAt") VALUES ('t', now())`;
  await db.$executeRaw`
    INSERT INTO runs (id, "threadId", history, "requesterId", surface, request, agent, harness, "harnessScope", model, mode, preset, attempt)
    VALUES ('r', 't', 't', 'u', 'cli', '', 'general', 'pi', 'user', 'p/m', 'default', '{}', 2)`;
  const lock = (id, attempt) => db.$transaction((tx) => lockRun(tx, id, attempt));

  expect(await lock("r")).toEqual({ stop: null });
  expect(await lock("r", 1)).toBeUndefined();
  expect(await lock("missing")).toBeUndefined();

  await db.run.updateMany({ data: { stop: "soft" } });
  expect(await lock("r", 2)).toEqual({ stop: "soft" });

  await db.run.updateMany({ data: { endedAt: new Date() } });
  expect(await lock("r", 2)).toBeUndefined();
}, 120_000);
