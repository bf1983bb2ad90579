import { expect } from "@playwright/test";
import { expectAccessible, signIn, test, waitForHydration } from "#e2e/support/browser.ts";
import { COLLECTOR_KEY, startCollector } from "#e2e/support/collector.ts";
import { createRepo, writeFiles } from "#e2e/support/files.ts";
import { startOpenIdProvider } from "#e2e/support/openid-provider.ts";
import { startScript, waitForEvent } from "#e2e/support/runs.ts";
import { bash } from "#features/demo/scripted/script.ts";

async function configure({ server, config }, more) {
  server.writeConfig({ ...config, ...more });
  await server.admin.call("config.reload");
}
test.afterEach(({ world }) => configure(world, {}));

const press = (within, name) => within.getByRole("button", { name, exact: true }).dblclick();
const audited = async ({ admin }, action) =>
  (await admin.call("audit.list", { action })).entries.map(({ detail }) => detail);

test("an escalated call is allowed by a second person's page, and not by the requester's", async ({ page, world }) => {
  const { server, admin } = world;
  await configure(world, { permission: { bash: { "echo apply*": "escalate" } } });
  const asker = await server.addUser("applier");
  const { id } = await startScript(
    world,
    asker,
    { repo: "app", channel: "infra" },
    bash("echo apply 1"),
    bash("echo apply 2"),
    "Done.",
  );
  await waitForEvent(admin, id, "approval_requested");

  await signIn(page, server, "applier");
  for (const path of ["/approvals", `/runs/${id}`]) {
    await page.goto(server.url + path);
    await expect(page.getByText("someone else must allow this call")).toBeVisible();
    await expect(page.getByRole("button", { name: /^Allow/ })).toHaveCount(0);
  }
  await expect(page.getByText("#infra is open: everyone who may read app can see this run.")).toBeVisible();

  await page.context().clearCookies();
  await signIn(page, server);
  await page.goto(`${server.url}/approvals`);
  await expect(page.getByRole("button", { name: /^Allow/ })).toHaveText(["Allow"]);
  await press(page, "Allow");
  await waitForEvent(admin, id, "approval_requested", 2);
  expect(await admin.events(id, "approval_decided")).toMatchObject([{ by: "admin", status: "allowed" }]);
  await page.goto(`${server.url}/runs/${id}`);
  await press(page, "Allow");
  expect((await admin.ended(id)).status).toBe("succeeded");
});

test("a draft is tried on the calls that the viewer may see, by command and on the page", async ({ page, world }) => {
  const { server, admin } = world;
  await configure(world, { permission: { bash: { "echo draft-old": "deny" } } });
  const drafter = await server.addUser("drafter");
  const { text } = world.model.script(bash("echo draft-old"), bash("echo 'draft-new <b>'"), bash("echo same"), "Done.");
  const run = await drafter.ask({ text, repo: "app" });
  const { run: hidden } = await world.play({ repo: "app" }, bash("echo draft-new secret"), "Done.");
  const [first, second] = await admin.events(run.id, "tool_call");

  const permission = { bash: { "echo draft-new*": "escalate" } };
  const inRuns = ({ changed }) => changed.filter(({ call }) => call.includes("draft-"));
  expect(inRuns(await drafter.call("gate.replay", { permission }))).toMatchObject([
    { run: run.id, seq: second.seq, was: "allow", now: "escalate" },
    { run: run.id, seq: first.seq, was: "refuse", now: "allow" },
  ]);
  const draft = 'permission:\r\n  bash:\r\n    "echo draft-new*": escalate\r\n';
  const { stdout } = await server.cli(["gate", "replay", "--limit", "1"], { stdin: `\uFEFF${draft}` });
  expect(stdout).toContain(`allow → escalate bash echo draft-new secret (${hidden.id}`);
  expect(stdout).toContain("1 of the latest 1 call that you can see. Older calls were not tried.");

  await signIn(page, server, "drafter");
  await page.goto(`${server.url}/settings/rules`);
  await waitForHydration(page);
  const box = page.getByLabel("Draft", { exact: true });
  await expect(box).toHaveValue(/echo draft-old: deny/);
  await box.fill("bash:\n  ls: escalat");
  await press(page, "Try on past calls");
  await expect(page.getByText("draft:2: bash.ls: expected one of")).toBeVisible();
  await box.fill(draft);
  await press(page, "Try on past calls");
  await expect(page.getByRole("row", { name: /draft-/ })).toHaveText([/<b>.*allowescalate/, /draft-old.*refuseallow/]);
  await expect(box).toHaveValue(/draft-new/);
  await expect(page.getByRole("button", { name: "Adopt these rules" })).toHaveCount(0);
  await expect(drafter.call("gate.adopt", { permission })).rejects.toThrow("Only an admin");
  await expectAccessible(page);
});

test("an admin adopts a draft on the page, but not over a change that they have not seen", async ({ page, world }) => {
  const { server, admin } = world;
  await signIn(page, server);
  await page.goto(`${server.url}/settings/rules`);
  await waitForHydration(page);
  await page.getByLabel("Draft", { exact: true }).fill("bash:\n  echo adopted*: deny\n");
  await press(page, "Try on past calls");
  await admin.call("gate.adopt", { permission: { bash: { "echo theirs*": "ask" } } });
  await page.getByRole("button", { name: "Adopt these rules" }).click();
  await expect(page.getByText(/someone else changed the rules first.*echo theirs/s)).toBeVisible();
  await press(page, "Try on past calls");
  await page.getByRole("button", { name: "Adopt these rules" }).click();
  await expect(page.getByText("Adopted", { exact: true })).toBeVisible();
  const { events } = await world.play({ repo: "app" }, bash("echo adopted"), "Done.");
  expect(events.find(({ type }) => type === "tool_call").decision).toBe("refuse");
  await expectAccessible(page);

  page.on("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Use config.yaml's rules" }).click();
  await expect.poll(async () => (await admin.call("gate.rules")).source).toBe("file");
  expect(await audited(world, "gate.revert")).toEqual([{ permission: null, was: "bash:\n  echo adopted*: deny\n" }]);
});

test("an admin turns traces on and off on the page, with no restart", async ({ page, world }) => {
  const collector = await startCollector();
  writeFiles(world.server.folder, { ".env.local": `OTEL_EXPORTER_OTLP_HEADERS=x-api-key=${COLLECTOR_KEY}` });
  await configure(world, {});
  await signIn(page, world.server);
  await page.goto(`${world.server.url}/settings/deployment`);
  await waitForHydration(page);
  const box = page.getByLabel("The collector's OTLP/HTTP address");
  await box.fill("https://key@collector.test");
  await press(page, "Save address");
  await expect(page.getByText("put a login in OTEL_EXPORTER_OTLP_HEADERS")).toBeVisible();
  await box.fill(` ${collector.url} `);
  await press(page, "Save address");
  await expect(page.locator("#traces").getByText("on", { exact: true })).toBeVisible();
  const { run } = await world.play({}, "Done.");
  await expect.poll(() => JSON.stringify(collector.bodies)).toContain(run.id);
  await box.fill("");
  await press(page, "Save address");
  await expect(page.locator("#traces").getByText("off", { exact: true })).toBeVisible();
  expect(await audited(world, "traces.set")).toContainEqual({ traceEndpoint: null, was: collector.url });
  collector.close();
});

test("a group from the provider's claims holds grants and repo access, until the provider drops it", async ({
  page,
  browser,
  world,
}) => {
  const { server, admin, config } = world;
  const provider = await startOpenIdProvider(server.url, "secret-of-the-test");
  const oidc = {
    issuer: provider.url,
    clientId: "switchboard",
    clientSecretEnv: "TEAM_SECRET",
    name: "Team",
    scopes: ["groups"],
  };
  writeFiles(server.folder, { ".env.local": "TEAM_SECRET=secret-of-the-test" });
  await configure(world, {
    signIn: { allow: ["team.test"], oidc },
    groups: { finance: { claims: ["Finance EU"], grants: ["metrics:read"] } },
    repos: { ...config.repos, payroll: { url: createRepo(), access: { read: ["group:finance"] } } },
  });

  await signIn(page, server);
  await page.goto(`${server.url}/settings/groups`, { waitUntil: "domcontentloaded" });
  await page.getByLabel("New group's name").fill("platform");
  await press(page, "Add group");
  await page.getByText("platform", { exact: true }).click();
  const form = page.getByRole("form", { name: "Change platform" });
  await form.getByLabel("Members").fill("nobody");
  await form.getByLabel("The sign-in provider's groups").fill(" /eng/platform \n\n");
  await form.getByLabel("users:write").check();
  await press(form, "Save");
  await expect(form.getByText("there is no user named nobody")).toBeVisible();
  await form.getByLabel("Members").fill("");
  await press(form, "Save");
  await expect(form.getByText("Saved", { exact: true })).toBeVisible();
  expect(await audited(world, "groups.set")).toContainEqual({
    name: "platform",
    claims: ["/eng/platform"],
    grants: ["users:write"],
  });

  async function signInWith(groups) {
    provider.next = { sub: "7", email: "fin@team.test", email_verified: true, groups };
    const visitor = await browser.newPage();
    await visitor.goto(`${server.url}/login`, { waitUntil: "networkidle" });
    await visitor.getByRole("button", { name: "Continue with Team" }).click();
    await visitor.waitForURL((url) => url.origin === server.url && !/login|auth/.test(url.pathname));
    await visitor.close();
  }
  await signInWith(["Finance EU", "/eng/platform", "unmapped"]);
  const person = server.as((await admin.call("tokens.create", { user: "fin@team.test" })).token);
  const repos = async () => (await person.call("repos.list")).repos.map(({ name }) => name);
  expect(await repos()).toContain("payroll");
  expect((await person.request("/metrics")).status).toBe(200);
  await expect(person.call("groups.set", { name: "platform", grants: ["gate:bypass"] })).rejects.toThrow(
    "Only an admin",
  );
  expect((await server.cli(["groups", "list"])).stdout).toContain("platform: fin@team.test; holds users:write");
  await page.reload();
  await page.getByText("platform", { exact: true }).click();
  await expectAccessible(page);

  await signInWith(["finance"]);
  expect(await repos()).not.toContain("payroll");
  await expect(person.call("users.list")).rejects.toMatchObject({ status: 403 });
  expect(await audited(world, "groups.claims")).toContainEqual({
    name: "fin@team.test",
    joined: [],
    left: ["finance", "platform"],
  });

  await page.getByLabel("The claim that lists a person's groups").fill("roles");
  await press(page, "Save claim");
  await expect.poll(() => audited(world, "config.groupsClaim")).toEqual([{ groupsClaim: "roles", was: null }]);
  await signInWith(["Finance EU"]);
  expect(await repos()).not.toContain("payroll");
  await server.cli(["groups", "claim", "groups"]);
  await signInWith(["Finance EU"]);
  expect(await repos()).toContain("payroll");

  page.on("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Remove" }).click();
  await expect.poll(() => audited(world, "groups.remove")).toEqual([{ name: "platform" }]);
  provider.close();
});

test("a group's grants give someone with users:write no way up", async ({ world }) => {
  const { server, admin } = world;
  await configure(world, { groups: { root: { members: ["awaited"], grants: ["gate:bypass"] } } });
  const recruiter = await server.addUser("recruiter");
  await admin.call("users.grant", { name: "recruiter", grants: ["users:write"] });
  await expect(recruiter.call("users.add", { name: "awaited" })).rejects.toThrow("more than you do");
  await recruiter.call("users.add", { name: "recruit" });
  const { stdout } = await server.cli(["groups", "set", "oncall", "--members", "Recruit", "--grants", "runs:write"]);
  expect(stdout).toContain("recruit was invited by someone who holds less, and is signed out");
  await expect(recruiter.call("users.disable", { name: "recruit" })).rejects.toThrow("holds more than you do");
  expect(await admin.call("users.revoke", { name: "recruit", grants: ["runs:write"] })).toMatchObject({
    keptThrough: ["oncall"],
  });
  await admin.call("groups.remove", { name: "oncall" });
});

test("a private channel shows its runs only to its members, and says so", async ({ page, world }) => {
  const { server } = world;
  const [inside, outside] = [await server.addUser("insider"), await server.addUser("outsider")];
  await signIn(page, server);
  await page.goto(`${server.url}/settings/channels`);
  await page.getByLabel("New channel's name").fill("deals");
  await page.getByRole("checkbox", { name: "Private" }).check();
  await press(page, "Add channel");
  await page.getByRole("textbox", { name: "Members" }).fill("admin, Insider");
  await press(page, "Update members");
  await expect(page.getByText("It is private to admin, insider, admins.")).toBeVisible();
  await expectAccessible(page);

  const { stderr } = await server.cli(["ask", "--channel", "deals", world.model.script("Done.").text]);
  const viewers = "#deals is private: its members, and admins, can see this run.";
  expect(stderr).toContain(viewers);
  const [run] = (await inside.call("runs.list", { channel: "deals" })).runs;
  await expect(outside.call("runs.get", { id: run.id })).rejects.toMatchObject({ status: 404 });
  await expect(outside.call("ask", { channel: "DEALS", text: "Hello" })).rejects.toMatchObject({ status: 404 });
  await expect(inside.call("channels.access", { name: "deals", open: true })).rejects.toMatchObject({ status: 403 });
  await page.goto(`${server.url}/chat/${run.thread}`);
  await expect(page.getByText(viewers)).toBeVisible();

  await server.cli(["channels", "access", "deals", "--members", "outsider"]);
  await expect(inside.call("runs.get", { id: run.id })).rejects.toMatchObject({ status: 404 });
  expect(await outside.call("runs.get", { id: run.id })).toMatchObject({ isChannelPrivate: true });
  expect(await audited(world, "channels.access")).toContainEqual({
    name: "deals",
    private: true,
    members: ["outsider"],
  });
});
