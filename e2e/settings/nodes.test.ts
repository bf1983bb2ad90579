import { expect, onTestFinished, test } from "vitest";
import { startPostgres } from "#e2e/support/postgres.ts";
import { Switchboard } from "#e2e/support/server.ts";
import { submitForm } from "#e2e/support/surfaces.ts";

test("a reload and adopted rules reach every node, and they, a sign-in and a file's rollback outlast a restart", async () => {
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

  const decide = async () => {
    const stdin = JSON.stringify({ agent: "coding", tool: "bash", input: { command: "make deploy" } });
    return JSON.parse((await second.cli(["gate", "check", "--json"], { stdin })).stdout).decision;
  };
  expect((await first.cli(["gate", "adopt"], { stdin: "\n" })).code).toBe(2);
  await first.cli(["gate", "adopt"], { stdin: '\uFEFFbash:\r\n  "make deploy*": escalate\r\n' });
  await first.admin.call("config.clear", { scope: "deployment" });
  await expect.poll(decide).toBe("escalate");

  const { link } = await first.admin.call("users.add", { name: "member" });
  const signedIn = await submitForm(first.as("none"), link.slice(first.url.length), () => true, {});
  const cookie = signedIn.headers.getSetCookie()[0].split(";")[0];
  await first.admin.call("config.set", { scope: "deployment", harness: { coding: "opencode" }, mode: "auto" });

  await second.stop();
  first.writeConfig({ harness: { coding: "pi" } });
  await second.start();
  expect(await coding()).toMatchObject({ harness: { value: "pi", source: "file" }, mode: { value: "auto" } });
  expect(await (await fetch(`${second.url}/settings`, { headers: { cookie } })).text()).toContain("You are a member");
  expect(await decide()).toBe("escalate");

  first.writeConfig({ permission: { bash: { "make *": "deny" } } });
  expect((await first.admin.call("config.reload")).dropped).toContainEqual(
    expect.objectContaining({ key: "permission" }),
  );
  await expect.poll(decide).toBe("refuse");
});
