// The small things that make pages trustworthy: runs, signing in, settings, chat, memory and schedules.
import { expect } from "@playwright/test";
import { signIn, test, waitForHydration } from "#e2e/support/browser.ts";
import { createRepo } from "#e2e/support/files.ts";
import { startScript, uniqueSleep, waitForEvent } from "#e2e/support/runs.ts";
import { bash } from "#features/demo/scripted/script.ts";

const button = (within, name) => within.getByRole("button", { name, exact: true });

test("a page that opens late shows a command's output and a reply from its start, and Stop now keeps both", async ({
  page,
  world,
}) => {
  const { server, admin } = world;
  await signIn(page, server);
  const printing = bash(`echo "so $((1 + 1)) far"; ${uniqueSleep()}`);
  const command = await startScript(world, admin, { repo: "app", channel: "opencode" }, printing);
  await waitForEvent(admin, command.id, "tool_call");
  await page.goto(`${server.url}/runs/${command.id}`);
  await expect(page.getByText("so 2 far")).toBeVisible();
  await page.reload();
  await expect(page.getByText("so 2 far")).toBeVisible();
  await admin.call("runs.stop", { id: command.id, mode: "hard" });
  await admin.ended(command.id);
  const results = await admin.events(command.id, "tool_result");
  expect(results).toMatchObject([
    { interrupted: true, output: expect.stringMatching(/^so 2 far\nThis call was interrupted/) },
  ]);
  expect(results[0].ms).toBeGreaterThan(0);

  const text = `The opening words. ${"More follows. ".repeat(40)}`;
  const reply = await startScript(world, admin, {}, { text, stall: { after: 12, ms: 100_000 } });
  await page.goto(`${server.url}/runs/${reply.id}`);
  await expect(page.getByText(/^The opening words/)).toBeVisible();
  await page.reload();
  await expect(page.getByText(/^The opening words/)).toBeVisible();
  await admin.call("runs.stop", { id: reply.id, mode: "hard" });
  await admin.ended(reply.id);
  await page.goto(`${server.url}/chat/${reply.thread}`);
  await expect(page.getByText(/^The opening words/)).toBeVisible();
  await expect(page.getByText("This run was stopped before it replied.")).toBeVisible();
});

test("timeline bars lead to their steps, and searches take words in any order", async ({ page, world }) => {
  const { server, admin } = world;
  const steps = [0, 1, 2, 3, 4, 5].map((n) => bash(`seq ${n}0 ${n}9; exit ${n === 4 ? 3 : 0}`));
  const { text } = world.model.script(...steps, "Done.");
  const run = await admin.ask({ text: `${text} purple monkey dishwasher`, repo: "app" });
  await signIn(page, server);
  await page.goto(`${server.url}/runs/${run.id}`);
  const timeline = page.getByRole("group", { name: "Timeline" });
  await timeline.locator("a[class*=bg-bad]").dispatchEvent("click");
  await expect(page.locator("article[aria-current]")).toContainText("exit 3");
  await expect(page.locator("article[aria-current]")).toBeInViewport();
  const lastModelCall = (await admin.events(run.id, "model_call")).at(-1);
  await page.goto(`${server.url}/runs/${run.id}?step=${lastModelCall.seq}`);
  await expect(page.locator("main [id^=step-][aria-current]")).toBeInViewport();

  await page.goto(`${server.url}/runs/${run.id}?q=dishwasher+purple`);
  await expect(page.getByRole("list", { name: "Steps" })).toContainText("purple monkey");
  const day = run.createdAt.slice(0, 10);
  await page.goto(`${server.url}/runs?text=dishwasher+purple&since=${day}&until=${day}`);
  await expect(page.getByRole("list", { name: "Runs" }).getByRole("listitem")).toHaveCount(1);
  await page.goto(`${server.url}/runs?text=dishwasher+purple&until=2020-01-01`);
  await expect(page.getByText("No runs match")).toBeVisible();
  await page.goto(`${server.url}/threads?q=monkey+PURPLE`);
  await expect(page.getByRole("list", { name: "Threads" }).getByRole("link")).toHaveAttribute(
    "href",
    `/chat/${run.thread}`,
  );
});

test("someone else's link asks before it switches, and a disabled person is told that they are signed out", async ({
  page,
  world,
}) => {
  const { server, admin } = world;
  const { link } = await server.addUser("switcher");
  await signIn(page, server);
  await page.goto(link);
  await expect(page.getByText("You are signed in as admin. This link is for switcher.")).toBeVisible();
  await button(page, "Switch to switcher").click();
  await page.waitForURL((url) => url.pathname !== "/login");
  await page.goto(link);
  await expect(page.getByRole("link", { name: "Continue as switcher" })).toBeVisible();

  await page.goto(`${server.url}/chat`);
  await waitForHydration(page);
  await admin.call("users.disable", { name: "switcher" });
  await expect(page.getByRole("link", { name: "Sign in again" })).toBeVisible();
  await page.getByLabel("Message").fill("Still here?");
  await button(page, "Send").click();
  await expect(page.getByText("Sign in from another tab")).toBeVisible();
});

test("settings ask before harm, save only what was meant, and show nothing stale", async ({ page, world }) => {
  const { server, admin } = world;
  const member = await server.addUser("member");
  await admin.call("repos.add", { name: "spare", url: createRepo() });
  await admin.call("config.set", { scope: "deployment", opencode: { compaction: { buffer: 5000 } } });
  await signIn(page, server);
  await page.goto(`${server.url}/settings/deployment`);
  await waitForHydration(page);
  const asked = [];
  let agrees = false;
  page.on("dialog", (dialog) => asked.push(dialog.message()) && (agrees ? dialog.accept() : dialog.dismiss()));

  const form = page.getByRole("form").filter({ has: page.locator('[name="opencode.compaction.buffer"]') });
  const keep = form.locator('input[name="opencode.compaction.keepTokens"]');
  await keep.fill("99000000");
  await form.getByRole("button", { name: /^Reset/ }).click();
  await expect(form.getByRole("status")).toHaveText("Reset");
  await expect(keep).toHaveValue("99000000");
  expect(Object.keys((await admin.call("config.show")).settings).join()).not.toContain("compaction");
  await button(form, "Save").click();
  await expect(form.getByText("leaves no room")).toBeVisible();
  await keep.fill("2000");
  await button(form, "Save").click();
  await expect(form.getByRole("status")).toHaveText("Saved");
  await keep.fill("2001");
  await expect(form.getByRole("status")).toHaveCount(0);

  await button(page, "Remove spare").click();
  const person = page.getByRole("form", { name: "Change member" });
  await person.getByText("member", { exact: true }).click();
  await button(person, "Disable").click();
  await expect
    .poll(() => asked)
    .toEqual([expect.stringMatching(/^Remove spare\?/), expect.stringMatching(/^Disable member\?/)]);
  await button(person, "New sign-in link").click();
  await expect(person.getByText("/login?token=")).toBeVisible();
  await admin.call("users.link", { name: "member", email: "member@example.com" });
  await button(person, "Save").click();
  agrees = true;
  await button(person, "Unlink email").click();
  await expect(person.getByRole("status")).toHaveText("Unlinked");
  expect((await admin.call("users.list")).users.find(({ name }) => name === "member").accounts).toEqual([]);
  await page.locator("#tokens").getByRole("listitem").filter({ hasText: "member" }).getByRole("button").click();
  await expect.poll(async () => (await member.post("whoami")).status).toBe(401);

  await page.goto(`${server.url}/settings`);
  await waitForHydration(page);
  await page.getByLabel("What the token is for").fill("Short-lived");
  await button(page, "Create token").click();
  await expect(page.getByText("Copy this token now")).toBeVisible();
  await button(page, "Revoke Short-lived").click();
  await expect(page.getByText("Copy this token now")).toHaveCount(0);
  await expect(admin.call("runs.list", { limit: 501 })).rejects.toThrow("limit: use at most 500");
  await admin.call("config.clear", { scope: "deployment" });
  await admin.call("repos.remove", { name: "spare" });
});

test("bypass is not shown as someone's mode once their grant is gone", async ({ world: { server, admin } }) => {
  const person = await server.addUser("former");
  await admin.call("users.grant", { name: "former", grants: ["gate:bypass"] });
  await person.call("config.set", { scope: "me", mode: "bypass" });
  await admin.call("users.revoke", { name: "former", grants: ["gate:bypass"] });
  expect((await person.call("config.show")).agents.coding.mode.value).toBe("default");
  expect(await (await person.request("/settings")).text()).not.toContain(">bypass<");
});

test("the composer keeps a draft, completes agents' options, and sets what the run uses", async ({ page, world }) => {
  const { server, admin } = world;
  await signIn(page, server);
  await page.goto(`${server.url}/chat`);
  await waitForHydration(page);
  const box = page.getByLabel("Message");
  await box.fill("/");
  await expect(page.getByRole("listbox").getByRole("option").first()).toContainText("help");
  await expect(page.getByRole("option", { name: /^whoami/ })).toBeAttached();
  await box.fill("/config set me --harness.");
  await expect(page.getByRole("option", { name: "--harness.coding" })).toBeVisible();
  const { text } = world.model.script("Done.");
  await box.fill(text);
  await page.getByRole("link", { name: "Memory" }).click();
  await page.waitForURL("**/memory");
  await page.goBack();
  await expect(box).toHaveValue(text);

  await page.getByLabel("Repo").selectOption("app");
  await expect(page.getByLabel("Agent").locator(":checked")).toHaveText("coding");
  await page.getByLabel("Base branch").fill("main");
  await page.getByLabel("Harness").selectOption("opencode");
  await page.getByLabel("Model").selectOption("chat/m");
  await button(page, "Send").click();
  await expect(page.getByRole("list", { name: "Turns" }).getByText("Done.")).toBeVisible();
  const [run] = (await admin.call("runs.list", { text })).runs;
  expect(run).toMatchObject({ repo: "app", harness: "opencode", harnessScope: "request", model: "chat/m" });
  await expect(page.getByLabel("Harness")).toHaveValue("opencode");
  await expect(page.getByLabel("Model").locator(":checked")).toHaveText("chat/m");
  await expect(page.getByText("Base branch: from main")).toBeVisible();
  await page.getByRole("link", { name: "New thread" }).click();
  await page.waitForURL("**/chat");
  await expect(box).toHaveValue("");
});

test("memory is found by the start of a word, and a schedule shows when it runs and that it fired", async ({
  page,
  world,
}) => {
  const { server, admin } = world;
  await admin.call("memory.add", { text: "We use PostgreSQL", category: "project", repo: "app" });
  await admin.call("memory.add", { text: "Postmortems are blameless", category: "fact" });
  expect(await admin.call("memory.list", { query: "post", limit: 1 })).toMatchObject({ memories: [{}], more: true });
  await signIn(page, server);
  await page.goto(`${server.url}/memory?q=post`);
  await expect(page.getByText("We use PostgreSQL")).toBeVisible();
  await expect(page.getByRole("main")).not.toContainText(world.repo);

  const { id } = await admin.call("schedules.add", { cron: "0 17 29 2 *", text: "Leap day report" });
  await page.goto(`${server.url}/schedules`);
  await waitForHydration(page);
  await button(page, "Nightly").click();
  await expect(page.getByText(/^At 03:00, every day\. Next: (.+, 03:00[;.] ?){3}$/)).toBeVisible();
  await admin.call("schedules.run", { id });
  await expect(page.getByRole("listitem").filter({ hasText: "Leap day report" })).toContainText(/succeeded/i);
  await page.goto(`${server.url}/chat`);
  await expect(page.getByRole("main")).not.toContainText("Leap day report");
});

test("on a touch screen, every control is 44 pixels and nothing overflows", async ({ browser, world: { server } }) => {
  const context = await browser.newContext({ viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });
  const page = await context.newPage();
  await signIn(page, server);
  for (const path of ["/chat", "/runs", "/schedules", "/settings/deployment"]) {
    await page.goto(server.url + path);
    const small = await page
      .locator("button, select, nav a")
      .evaluateAll((all) =>
        all
          .filter((one) => one.checkVisibility() && Math.min(one.offsetWidth, one.offsetHeight) < 44)
          .map((one) => one.outerHTML),
      );
    expect(small).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(360);
  }
  await context.close();
});
