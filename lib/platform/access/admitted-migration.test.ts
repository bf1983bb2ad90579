import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { expect, test } from "vitest";
import { readMigrations } from "#platform/db/migrate.ts";

test("the upgrade admits everyone but those who only appeared through Slack", async () => {
  const [released, ...later] = readMigrations(join(import.meta.dirname, "../../../prisma/migrations"));
  const db = await PGlite.create();
  await db.exec(released.sql);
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
  for (const { sql } of later) await db.exec(sql);
  expect((await db.query("SELECT name FROM users WHERE NOT admitted")).rows).toEqual([{ name: "slack-only" }]);
  await db.close();
}, 120_000);
