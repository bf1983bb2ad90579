import { expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { copySettingsFromName, findChannel } from "./channels.ts";
import { NO_REPOS } from "./repo-rights.ts";

test("a Slack channel takes over the name and the settings of one that was set up ahead of it", async () => {
  const db = await emptyDatabase();
  const member = { id: "usr_1", name: "member", admin: false, grants: [], repos: NO_REPOS };
  const slack = { id: "C1", name: "dev", private: false };
  const inherited = () => db.setting.findMany({ where: { owner: "C1" } });
  await db.channel.create({ data: { id: "dev", name: "dev" } });
  await db.setting.create({ data: { scope: "channel", owner: "dev", key: "mode", value: "auto" } });

  await copySettingsFromName(db, slack);
  await db.channel.create({ data: slack });
  expect(await inherited()).toMatchObject([{ key: "mode", value: "auto" }]);
  expect(await findChannel(db, member, "dev")).toEqual(slack);

  await db.setting.deleteMany({ where: { owner: "C1" } });
  await copySettingsFromName(db, slack);
  expect(await inherited()).toEqual([]);

  await db.channel.update({ where: { id: "C1" }, data: { private: true } });
  expect((await findChannel(db, member, "dev")).id).toBe("dev");
  await expect(findChannel(db, member, "C1")).rejects.toMatchObject({ code: "not_found" });

  await db.channel.createMany({ data: ["Ops", "a-b"].map((id) => ({ id, name: id })) });
  for (const typed of ["ops", "OPS"]) expect((await findChannel(db, member, typed)).id).toBe("Ops");
  expect((await findChannel(db, member, "a_b")).id).toBe("a_b");
}, 120_000);
