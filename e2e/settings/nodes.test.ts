import { expect, onTestFinished, test } from "vitest";
import { startPostgres } from "#e2e/support/postgres.ts";
import { Switchboard } from "#e2e/support/server.ts";
import { submitForm } from "#e2e/support/surfaces.ts";

test("a reload reaches every node, and a sign-in and a file's rollback both outlast a restart", async () => {
  const postgres = await startPostgres();
  const first = new Switchboard({ env: { DATABASE_URL: postgres.url } });
  const second = new Switchboard({ env: { DATABASE_URL: postgres.url, SWITCHBOARD_CONFIG: first.configFile } });
  onTestFinished(() => Promise.all([first.stop(), second.stop()]).then(postgres.stop));
  await first.start();
  await second.start();
  const coding = async () => (await second.admin.call("config.show")).agents.coding;

  first.writeConfig({ defaults: { effort: "max" } });
  await first.admin.call("config.reload");
  await expect.poll(async () => (await coding()).effort?.value).toBe("max");

  const { link } = await first.admin.call("users.add", { name: "member" });
  const signedIn = await submitForm(first.as("none"), link.slice(first.url.length), () => true, {});
  const cookie = signedIn.headers.getSetCookie()[0].split(";")[0];
  await first.admin.call("config.set", { scope: "deployment", harness: { coding: "opencode" }, mode: "auto" });

  await second.stop();
  first.writeConfig({ harness: { coding: "pi" } });
  await second.start();
  expect(await coding()).toMatchObject({ harness: { value: "pi", source: "file" }, mode: { value: "auto" } });
  expect(await (await fetch(`${second.url}/settings`, { headers: { cookie } })).text()).toContain("You are member");
});
