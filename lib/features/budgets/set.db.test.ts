import { expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { budgetsBlock } from "#platform/config/blocks/budgets.ts";
import { setBudget, unsetBudget } from "./set.ts";

test("only a private channel's members and admins can change its budget", async () => {
  const db = await emptyDatabase();
  await db.user.create({ data: { id: "inside", name: "inside" } });
  await db.channel.create({
    data: { id: "C1", name: "deals", private: true, members: { create: { userId: "inside" } } },
  });
  await db.budget.createMany({ data: ["channel:deals", "channel:c1"].map((key) => ({ key, monthUsd: 5 })) });
  const config = { current: { budgets: budgetsBlock.parse({}), groups: {}, channels: { deals: {}, C1: {} } } };
  const as = (id) => ({ db, config, actor: { id, name: id, admin: id === "boss", grants: ["config:write"] } });
  const amounts = async () => (await db.budget.findMany()).map(({ monthUsd }) => monthUsd);

  for (const change of [setBudget, unsetBudget])
    for (const name of ["deals", "c1", "nowhere"])
      await expect(change.run(as("outside"), { budget: `channel:${name}`, monthUsd: 9 })).rejects.toThrow(
        `there is no channel ${name}.`,
      );
  await db.channel.create({ data: { id: "c1", name: "c1" } });
  for (const change of [setBudget, unsetBudget])
    await expect(change.run(as("outside"), { budget: "channel:c1", monthUsd: 9 })).rejects.toThrow("Ask an admin");
  expect(await amounts()).toEqual([5, 5]);

  await setBudget.run(as("inside"), { budget: "channel:deals", monthUsd: 9 });
  await unsetBudget.run(as("boss"), { budget: "channel:c1" });
  expect(await amounts()).toEqual([9]);
});
