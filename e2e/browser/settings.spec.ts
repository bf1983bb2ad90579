import { expect } from "@playwright/test";
import { expectAccessible, signIn, test } from "#e2e/support/browser.ts";
import { writeFiles } from "#e2e/support/files.ts";
import { CLIENT_SECRET, startIdentityProvider } from "#e2e/support/identity-provider.ts";
import { startPrivateGit } from "#e2e/support/sites.ts";
import { bash } from "#features/demo/scripted/script.ts";

const form = (page, name) => page.getByRole("form", { name, exact: true });
const harness = (page, agent, word) =>
  page.getByRole("radiogroup", { name: `Harness for ${agent}` }).getByRole("radio", { name: word });

async function save(within, outcome = "Saved") {
  const answered = within.page().waitForResponse((response) => response.request().method() === "POST");
  await within.getByRole("button", { name: "Save" }).click();
  await answered;
  await expect(within.getByText(outcome, { exact: outcome === "Saved" })).toBeVisible();
}

test("a person flips their harness, an admin edits a channel, and the next runs open on those words", async ({
  page,
  browser,
  world,
}) => {
  const member = await world.server.addUser("flipper");
  const run = () => member.ask({ text: world.model.script("Done.").text, channel: "ops" });

  const adminPage = await browser.newPage();
  await signIn(adminPage, world.server);
  await adminPage.goto(`${world.server.url}/settings/channels`);
  await adminPage.getByLabel("New channel's name").fill("#ops");
  await adminPage.getByRole("button", { name: "Add channel" }).click();
  await harness(adminPage, "general", "pi").check();
  await save(form(adminPage, "Agent settings"));
  expect(await run()).toMatchObject({ status: "succeeded", harness: "pi", harnessScope: "channel" });

  await signIn(page, world.server, "flipper");
  await page.goto(`${world.server.url}/settings/channels/ops`);
  await expect(page.getByText("Changing these needs the config:write grant")).toBeVisible();
  await expect(page.getByText("pi (channel scope)")).toBeVisible();
  await expect(harness(page, "general", "opencode")).toBeDisabled();
  await expect(page.getByRole("button", { name: "Save" })).toHaveCount(0);

  await page.goto(`${world.server.url}/settings`);
  await harness(page, "general", "opencode").check();
  await save(form(page, "Agent settings"));
  await expect(page.getByText("opencode (user scope)")).toBeVisible();
  await expect(harness(page, "general", "opencode")).toBeChecked();
  await expectAccessible(page);
  expect(await run()).toMatchObject({ status: "succeeded", harness: "opencode", harnessScope: "user" });

  await adminPage.reload();
  await expect(adminPage.getByRole("region", { name: "Personal overrides" })).toContainText(
    /flipper.*harness.general opencode/,
  );

  await page.getByRole("button", { name: "Clear all" }).click();
  await expect(harness(page, "general", "inherit")).toBeChecked();
});

test("compaction that is set in the form reaches the next run on OpenCode", async ({ page, world }) => {
  // The model reports 60,000 tokens of a 128,000 window, once. Its last words also serve as a summary.
  const compactions = async () => {
    const answers = [100, 100, 100, 60_000].map((input) => ({
      ...bash(`echo ${input}; seq -s '' 1000 2000`),
      usage: { input },
    }));
    const once = () =>
      answers.shift() ?? { text: "## Objective\nCount\n\n## Work State\n- none\n\n## Next Move\n- stop" };
    const { events } = await world.play({ channel: "opencode", repo: "app" }, once);
    return events.filter(({ type }) => type === "compaction").length;
  };
  expect(await compactions()).toBe(0);

  await signIn(page, world.server);
  await page.goto(`${world.server.url}/settings/deployment`);
  const compaction = form(page, "Compaction settings");
  const [buffer, keep] = ["buffer", "keepTokens"].map((name) => compaction.getByRole("textbox", { name }));
  await keep.fill(" 1500 ");
  for (const typed of ["0", "-1", "1.5"]) {
    await buffer.fill(typed);
    await save(compaction, "Nothing was saved");
    await expect(buffer).toHaveAccessibleDescription("expected a whole number above 0");
    await expect(buffer).toHaveValue(typed);
    await expect(keep).toHaveValue(" 1500 ");
  }

  await buffer.fill("80,000");
  await world.admin.call("config.set", { scope: "deployment", opencode: { compaction: { buffer: 5000 } } });
  await save(compaction, "someone else changed this first");
  await expect(buffer).toHaveAccessibleDescription(/changed to "5000"/);
  await save(compaction);
  await expect(buffer).toHaveValue("80000");
  await expect(keep).toHaveValue("1500");
  await expectAccessible(page);
  expect(await compactions()).toBeGreaterThan(0);

  for (const name of ["buffer", "keepTokens"]) {
    await page.getByRole("button", { name: `Reset ${name}` }).click();
    await expect(compaction.getByRole("textbox", { name })).toHaveAccessibleDescription(/Now OpenCode's own default/);
  }
  await expect(buffer).toHaveValue("");
});

test("an admin adds a person and gives a grant, and a token is shown once", async ({ page, world }) => {
  await signIn(page, world.server);
  await page.goto(`${world.server.url}/settings/deployment`);
  await page.getByLabel("New person's name").fill("newcomer");
  await page.getByRole("button", { name: "Add person" }).click();
  await expect(page.getByText(/\/login\?token=sb_/)).toBeVisible();
  await page.locator("summary", { hasText: "newcomer" }).click();
  await form(page, "Change newcomer").getByLabel("repos:write").check();
  await save(form(page, "Change newcomer"));
  await expect(page.getByRole("region", { name: "Audit log" })).toContainText("name newcomer, grants repos:write");

  await page.goto(`${world.server.url}/settings`);
  await page.getByLabel("What the token is for").fill("laptop");
  await page.getByRole("button", { name: "Create token" }).click();
  const holder = world.server.as(await page.getByText(/^sb_/).textContent());
  expect((await holder.post("help")).status).toBe(200);
  await page.getByRole("button", { name: "Revoke laptop" }).click();
  await expect.poll(async () => (await holder.post("help")).status).toBe(401);
});

test("a private repo is added once it can be read, and removed", async ({ page, world: { server, repo } }) => {
  const remote = await startPrivateGit(repo, "git-token-1234");
  writeFiles(server.folder, { ".env.local": "GIT_TOKEN=git-token-1234" });
  await server.admin.call("config.reload");
  await signIn(page, server);
  await page.goto(`${server.url}/settings/deployment`);
  const adding = form(page, "Add repo");
  const [name, address, token] = ["name", "address", "token"].map((label) => adding.getByLabel(label));
  const add = () => adding.getByRole("button", { name: "Add repo" }).click();
  const names = async () => (await server.admin.call("repos.list")).repos.map((one) => one.name);

  await name.fill("my shop");
  await address.fill(` ${remote.repoUrl} `);
  await add();
  await expect(name).toHaveAccessibleDescription(/use letters, digits/);
  await name.fill("shop ");
  await add();
  await expect(adding.getByRole("alert")).toContainText("Cannot read the repo shop");
  await expect(address).toHaveValue(` ${remote.repoUrl} `);
  await token.fill("GIT_TOKEN");
  await add();
  await expect.poll(names).toContain("shop");

  page.on("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Remove shop" }).click();
  await expect.poll(names).not.toContain("shop");
  await expect(page.getByRole("button", { name: /^Remove/ })).toHaveCount(0);
  remote.close();
});

test("a listed person signs in through OIDC, and out again", async ({ page, world: { server, config } }) => {
  const idp = await startIdentityProvider();
  idp.next = { sub: "1", email: "dev@team.test", email_verified: true };
  const oidc = { issuer: idp.url, clientId: "switchboard", clientSecretEnv: "CLIENT_SECRET", name: "Team" };
  writeFiles(server.folder, { ".env.local": `CLIENT_SECRET=${CLIENT_SECRET}` });
  server.writeConfig({ ...config, signIn: { allow: ["team.test"], oidc } });
  await server.admin.call("config.reload");

  await page.goto(`${server.url}/login`, { waitUntil: "networkidle" });
  await page.getByRole("button", { name: "Continue with Team" }).click();
  await page.waitForURL((url) => !/login|auth/.test(url.pathname));
  await page.goto(`${server.url}/settings`);
  await expect(page.getByText("You are a member")).toBeVisible();
  await expect(page.getByText("dev@team.test", { exact: true }).first()).toBeVisible();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page).toHaveURL(/\/login/);
  idp.close();
});
