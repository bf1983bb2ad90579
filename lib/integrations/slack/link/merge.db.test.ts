import { expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { openCredentials, seal } from "#features/connectors/account.ts";
import { mergeUsers } from "./merge.ts";

test("a merge keeps connector tokens usable, and adds up the month's spend", async () => {
  const db = await emptyDatabase();
  const services = { config: { current: { users: {}, variables: { SWITCHBOARD_ENCRYPTION_KEY: "k9".repeat(20) } } } };
  await db.user.createMany({ data: ["slack", "web"].map((name) => ({ id: name, name })) });
  await db.connector.createMany({ data: ["begun", "both", "one"].map((name) => ({ name, url: "", issuer: "" })) });
  async function connect(userId, connectorName) {
    const id = { userId, connectorName };
    const credentials = seal(services, id, { tokens: { access_token: `${connectorName}-token-of-${userId}` } });
    await db.connectorAccount.create({ data: { ...id, credentials } });
  }
  for (const name of ["begun", "both", "one"]) await connect("slack", name);
  await connect("web", "both");
  await db.connectorAccount.create({ data: { userId: "web", connectorName: "begun" } });
  await db.monthlySpend.createMany({
    data: [
      { month: "2027-01", account: "person:slack", usd: 3 },
      { month: "2027-01", account: "person:web", usd: 4 },
    ],
  });

  await db.$transaction((tx) => mergeUsers(services, tx, "slack", "web"));
  const accounts = await db.connectorAccount.findMany({ where: { userId: "web" }, orderBy: { connectorName: "asc" } });
  expect(accounts.map((account) => openCredentials(services, account)?.tokens.access_token)).toEqual([
    "begun-token-of-slack",
    "both-token-of-web",
    "one-token-of-slack",
  ]);
  expect(await db.monthlySpend.findMany()).toEqual([{ month: "2027-01", account: "person:web", usd: 7 }]);
});
