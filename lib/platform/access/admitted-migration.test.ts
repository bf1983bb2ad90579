import { expect, test } from "vitest";
import { releasedDatabase } from "#e2e/support/database.ts";

test("the upgrade admits everyone but those who only appeared through Slack", async () => {
  const { db, upgrade } = await releasedDatabase();
  const inSlack = { action: "users.add", slack: "U1" };
  const histories = {
    first: [],
    added: [{ action: "users.add", admin: false }],
    "slack-only": [inSlack, { action: "sign-in", by: "link" }],
    "slack-then-provider": [inSlack, { action: "sign-in", by: "oidc" }],
    "slack-admin": [inSlack],
    "name-used-again": [inSlack, { action: "users.add", admin: false }],
  };
  for (const [name, entries] of Object.entries(histories)) {
    await db.query("INSERT INTO users (id, name, admin) VALUES ($1, $1, $2)", [name, name === "slack-admin"]);
    for (const { action, ...detail } of entries)
      await db.query("INSERT INTO audit (actor, action, detail) VALUES ($1, $2, $3)", [
        name,
        action,
        { name, ...detail },
      ]);
  }
  await upgrade();
  expect((await db.query("SELECT name FROM users WHERE NOT admitted")).rows).toEqual([{ name: "slack-only" }]);
}, 120_000);
