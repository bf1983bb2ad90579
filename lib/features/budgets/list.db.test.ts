import { expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { budgetsBlock } from "#platform/config/blocks/budgets.ts";
import { listBudgets } from "./list.ts";

test("a private channel's budget is listed only for its members and admins", async () => {
  const db = await emptyDatabase();
  await db.user.create({ data: { id: "inside", name: "inside" } });
  await db.channel.create({
    data: { id: "C1", name: "deals", private: true, members: { create: { userId: "inside" } } },
  });
  await db.budget.createMany({ data: ["channel:deals", "channel:c1"].map((key) => ({ key, monthUsd: 5 })) });
  async function keysFor(actor) {
    const { settings } = await listBudgets.run({
      db,
      sql: { queryPrepared: (text, values) => db.$queryRawUnsafe(text, ...values) },
      config: { current: { budgets: budgetsBlock.parse({}) } },
      actor: { admin: false, grants: ["config:write"], ...actor },
    });
    return settings.map(({ budget }) => budget).sort();
  }

  expect(await keysFor({ id: "outside" })).toEqual(["deployment"]);
  for (const actor of [{ id: "inside" }, { id: "boss", admin: true }])
    expect(await keysFor(actor)).toEqual(["channel:c1", "channel:deals", "deployment"]);
});
