import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { getConstructionPlans } from "pg-boss";
import { expect, onTestFinished, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { seal } from "#features/connectors/account.ts";
import { eraseUser } from "./erase.ts";

test("erasing a person asks each connected service to revoke their tokens", async () => {
  const revoked = [];
  const service = createServer(async (request, response) => {
    revoked.push(new URLSearchParams(await text(request)).get("token"));
    response.end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void service.close());
  await once(service, "listening");
  const url = `http://127.0.0.1:${service.address().port}`;

  const db = await emptyDatabase(getConstructionPlans("pgboss"));
  const context = {
    db,
    bus: { publish() {} },
    config: { current: { variables: { SWITCHBOARD_ENCRYPTION_KEY: "k9".repeat(20) } } },
    actor: { name: "admin", admin: true },
  };
  await db.connector.create({ data: { name: "tracker", url, issuer: url, clientId: "ours" } });
  for (const name of ["ann", "bob"]) {
    await db.user.create({ data: { id: name, name, disabledAt: new Date() } });
    const id = { userId: name, connectorName: "tracker" };
    const credentials = seal(context, id, {
      discovery: { authorizationServerMetadata: { revocation_endpoint: `${url}/revoke` } },
      tokens: { access_token: `access-of-${name}`, refresh_token: `refresh-of-${name}` },
    });
    await db.connectorAccount.create({ data: { ...id, credentials } });
  }

  await eraseUser.run(context, { name: "ann" });
  expect(revoked).toEqual(["refresh-of-ann"]);
  expect(await db.connectorAccount.findMany({ select: { userId: true } })).toEqual([{ userId: "bob" }]);
});

test("a thread that the person handed over can be kept, without what was private to them", async () => {
  const db = await emptyDatabase(getConstructionPlans("pgboss"));
  const context = { db, bus: { publish() {} }, actor: { name: "admin", admin: true } };
  await db.user.createMany({ data: ["ann", "bob"].map((id) => ({ id, name: id, disabledAt: new Date() })) });
  const shares = { create: [{ userId: "ann" }, { userId: "bob", handedAt: new Date() }] };
  await db.thread.create({ data: { id: "t", shares } });
  const call = { seq: 1, type: "tool_result", at: new Date(), data: { output: "", private: { output: "marzipan" } } };
  await db.run.create({
    data: {
      ...{ id: "r", threadId: "t", history: "t", requesterId: "ann", surface: "cli", request: "", preset: {} },
      ...{ agent: "general", harness: "pi", harnessScope: "user", model: "p/m", mode: "default", endedAt: new Date() },
      events: { create: call },
      inherited: { create: { ...call, seq: -1 } },
      entries: { create: { key: "k", value: "marzipan" } },
    },
  });

  await expect(eraseUser.run(context, { name: "ann" })).rejects.toThrow("--shared keep");
  expect(await eraseUser.run(context, { name: "ann", shared: "keep" })).toMatchObject({ threadsKept: 1 });
  const kept = await db.run.findMany({ include: { events: true, inherited: true, entries: true } });
  expect(kept).toMatchObject([{ events: [{ seq: 1 }], inherited: [{ seq: -1 }] }]);
  expect(JSON.stringify(kept)).not.toContain("marzipan");
  expect(await db.threadShare.findMany()).toMatchObject([{ userId: "bob" }]);
});
