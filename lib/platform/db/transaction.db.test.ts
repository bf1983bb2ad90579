import { expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { openBus } from "./bus.ts";
import { transaction } from "./transaction.ts";

test("callbacks and messages follow a commit in order, and a rollback drops them with its writes", async () => {
  const database = { db: await emptyDatabase(), bus: await openBus({}) };
  const seen = [];
  database.bus.subscribe("added", (id) => seen.push(`published ${id}`));
  const addUser = (id, end) =>
    transaction(database, async (tx) => {
      tx.publish("added", id);
      tx.afterCommit(() => seen.push(`called ${id}`));
      await tx.user.create({ data: { id, name: id } });
      seen.push(`wrote ${id}`);
      return end();
    });

  await expect(addUser("ann", () => Promise.reject(new Error("undo")))).rejects.toThrow("undo");
  expect(await addUser("bob", () => "result")).toBe("result");

  expect(seen).toEqual(["wrote ann", "wrote bob", "published bob", "called bob"]);
  expect(await database.db.user.findMany()).toMatchObject([{ id: "bob" }]);
}, 120_000);
