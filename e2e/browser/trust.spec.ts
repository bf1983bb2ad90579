import { expect } from "@playwright/test";
import { signIn, waitForHydration } from "#e2e/support/browser.ts";
import { paused, start, test, writeOutside } from "#e2e/support/dashboard.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { waitForEvent } from "#e2e/support/runs.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

const button = (within, name) => within.getByRole("button", { name, exact: true });
const box = (within, name) => within.getByRole("textbox", { name, exact: true });
const form = (page, name) => page.getByRole("form", { name, exact: true });
const row = (page, text) => page.getByRole("listitem").filter({ hasText: text });

/** Opens a page, and waits until its scripts have connected. */
async function open(page, { server }, path) {
  await Promise.all([page.waitForRequest("**/api/dashboard/pulse"), page.goto(server.url + path)]);
}

/** Puts the pointer on a button, and returns a function that clicks there, whatever is there by then. */
async function aimAt(target) {
  await target.hover();
  const { mouse } = target.page();
  return () => mouse.down().then(() => mouse.up());
}

/** The next POST that holds this text reaches the server, but its response is lost. */
async function loseResponse(page, text) {
  let isLost = false;
  await page.route("**/*", async (route) => {
    if (isLost || !route.request().postData()?.includes(text)) return route.fallback();
    isLost = true;
    await route.fetch();
    await route.abort();
  });
}

async function say(page, text) {
  await waitForHydration(page);
  await box(page, "Message").fill(text);
  await button(page, "Send").click();
}

const runsWith = async ({ admin }, text) => (await admin.call("runs.list", { text })).runs;

test("an answered call stays in place with its outcome, whoever answered it", async ({ page, world }) => {
  const runs = [];
  for (const name of ["first", "second", "third"]) {
    runs.push(await start(world, {}, writeOutside(name), "Done."));
    await waitForEvent(world.admin, runs.at(-1).id, "approval_requested");
  }
  const waiting = async () =>
    (await world.admin.call("approvals.list")).approvals.filter(({ run }) => runs.some(({ id }) => id === run));
  await page.setViewportSize({ width: 1280, height: 1100 });
  await open(page, world, "/inbox");
  const [first, second, third] = ["first", "second", "third"].map((name) => row(page, `/opt/${name}.txt`));
  const place = await third.boundingBox();

  const clickFirst = await aimAt(button(first, "Allow"));
  await clickFirst();
  await expect(first.getByRole("status")).toHaveText("Allowed by admin");
  await clickFirst();

  const clickSecond = await aimAt(button(second, "Allow"));
  const teammate = await world.server.addUser("teammate");
  await world.admin.call("users.grant", { name: "teammate", grants: ["admin"] });
  await teammate.call("approvals.deny", { id: (await waiting())[0].id });
  await expect(second.getByRole("status")).toHaveText("Denied by teammate");
  await clickSecond();

  expect(await third.boundingBox()).toEqual(place);
  expect(await waiting()).toMatchObject([{ run: runs[2].id }]);
  // The run is stopped while an answer is on its way.
  await page.route("**/inbox", async (route) => {
    if (route.request().postData()?.includes("approvals.deny")) {
      await world.admin.call("runs.stop", { id: runs[2].id, mode: "hard" });
      await world.admin.ended(runs[2].id);
    }
    await route.fallback();
  });
  await button(third, "Deny").click();
  await expect(third.getByRole("status")).toContainText("never ran");
  await expect(third.getByRole("alert")).toBeVisible();
});

test("the memory inbox, schedules and tokens keep a row that was acted on", async ({ page, world }) => {
  const propose = (text) => call("memory_remember", { text, category: "fact" });
  await world.play({}, propose("The sky is green"), propose("Deploys are on Fridays"), "Done.");
  await open(page, world, "/memory");
  const proposals = page.getByRole("region", { name: "Inbox" }).getByRole("listitem");
  const place = await proposals.last().boundingBox();
  const click = await aimAt(button(proposals.first(), "Approve"));
  await click();
  await expect(proposals.first().getByRole("status")).toHaveText("Approved");
  await click();
  expect(await proposals.last().boundingBox()).toEqual(place);
  expect((await world.admin.call("inbox.list")).items).toHaveLength(1);

  await world.admin.call("tokens.create", { label: "old" });
  await open(page, world, "/settings");
  await button(page, "Revoke old").click();
  await expect(row(page, /^old/).getByRole("status")).toHaveText("Revoked");

  await world.admin.call("schedules.add", { cron: "0 17 29 2 *", text: "Leap year chores" });
  await open(page, world, "/schedules");
  page.on("dialog", (dialog) => dialog.accept());
  await button(row(page, "Leap year chores"), "Remove").click();
  await expect(row(page, "Leap year chores").getByRole("status")).toHaveText("Removed");
});

test("a button that arrives under the pointer ignores the click, and a stopped held call never ran", async ({
  page,
  world,
}) => {
  // OpenCode sends a step's calls together, so the last one waits its turn at the gate.
  const run = await start(world, { channel: "opencode" }, writeOutside("once"), {
    calls: [...writeOutside("held").calls, ...bash("echo queued").calls],
  });
  await page.clock.install();
  await open(page, world, `/runs/${run.id}`);
  await button(page, "Allow").click();
  await expect(page.getByText("Allowed by admin")).toBeVisible();
  await expect(button(page, "Allow")).toBeVisible();

  // The page's timers stand still, so the second click comes in time however slow the machine is.
  const click = await aimAt(button(page, "Stop now"));
  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 5000));
  await click();
  const again = page.getByRole("button", { name: /^Run again/ });
  await expect(async () => {
    if (!(await again.isVisible())) await page.clock.runFor(100);
    expect(await again.isVisible()).toBe(true);
  }).toPass({ intervals: [50] });
  await expect(again).toHaveAttribute("aria-disabled", "true");
  await click();
  await page.clock.resume();
  await expect(again).toBeEnabled();
  expect(await runsWith(world, run.request)).toHaveLength(1);

  await expect(page.getByText("This call never ran: it was still held")).toBeVisible();
  await expect(page.getByText("may have done")).toHaveCount(0);
  const { requests } = await world.play({ thread: run.thread }, "Noted.");
  expect(resultsIn(requests[0]).slice(1)).toEqual([
    expect.stringContaining("never ran"),
    expect.stringContaining("never ran"),
  ]);
});

test("the People form saves all or nothing, and shows what is stored", async ({ page, world }) => {
  await world.server.addUser("careful");
  const stored = async () => (await world.admin.call("users.list")).users.find(({ name }) => name === "careful");
  await world.admin.call("users.link", { name: "admin", email: "taken@team.test" });
  await open(page, world, "/settings/deployment");
  const person = form(page, "Change careful");
  const [admin, address] = [person.getByRole("checkbox", { name: /^admin / }), person.getByLabel("sign-in address")];
  await person.locator("summary").click();
  await admin.check();
  for (const [typed, words] of [
    ["not an address", "Nothing was saved"],
    ["taken@team.test", "is linked to admin"],
  ]) {
    await address.fill(typed);
    await button(person, "Save").click();
    await expect(person.getByRole("alert")).toContainText(words);
    expect(await stored()).toMatchObject({ admin: false, accounts: [] });
  }

  await address.fill("");
  await loseResponse(page, "careful");
  await button(person, "Save").click();
  await expect(person.getByRole("alert")).toContainText("may or may not");
  await expect(person.locator("summary")).toContainText("admin");
  await admin.uncheck();
  await button(person, "Save").click();
  await expect(person.getByRole("status")).toHaveText("Saved");
  await expect(admin).not.toBeChecked();
  expect(await stored()).toMatchObject({ admin: false });
});

test("a request, a steer, a command and Run again happen once when a response is lost", async ({ page, world }) => {
  async function twice(text, send) {
    await loseResponse(page, text);
    await send();
    const alert = page.getByRole("alert").filter({ hasText: "did not answer" });
    await expect(alert).toBeVisible();
    await send();
    await expect(alert).toBeHidden();
  }
  const hold = paused({ text: "Done." });
  const { text } = world.model.script(hold.step, "Steered.");
  await open(page, world, "/chat");
  await twice(text, () => say(page, text));
  await expect(page).toHaveURL(/\/chat\/thr_/);
  const [run, ...more] = await runsWith(world, text);
  expect([more, page.url()]).toEqual([[], expect.stringContaining(run.thread)]);

  await twice("Sent once", () => say(page, "/handoff create Sent once"));
  await expect(box(page, "Message")).toHaveValue("");
  const { handoffs } = await world.admin.call("handoff.list");
  expect(handoffs).toMatchObject([{ text: "Sent once" }]);
  await world.admin.call("handoff.delete", { id: handoffs[0].id });

  await open(page, world, `/runs/${run.id}`);
  await waitForHydration(page);
  const steer = box(page, "Steer this run");
  const sendSteer = () => steer.fill("Go on").then(() => steer.press("Enter"));
  const steers = async () => (await world.admin.events(run.id, "message")).filter((event) => event.text === "Go on");
  await twice("Go on", sendSteer);
  await expect(steer).toHaveValue("");
  expect(await steers()).toHaveLength(1);
  await sendSteer();
  await expect.poll(steers).toHaveLength(2);

  hold.release();
  await twice("opencode", () => button(page, "Run again on opencode").click());
  await expect(page).not.toHaveURL(new RegExp(run.id));
  expect(await runsWith(world, text)).toHaveLength(2);
  await expect(page.getByText("opencode harness (request scope)")).toBeVisible();
});

test("a schedule is added once when the response is lost", async ({ page, world }) => {
  await open(page, world, "/schedules");
  await waitForHydration(page);
  await box(page, "Request").fill("Added once");
  await page.getByLabel("When").fill("0 17 29 2 *");
  await loseResponse(page, "Added once");
  await button(page, "Add schedule").click();
  await expect(page.getByRole("alert").filter({ hasText: "did not answer" })).toBeVisible();
  await button(page, "Add schedule").click();
  await expect(box(page, "Request")).toHaveValue("");
  const { schedules } = await world.admin.call("schedules.list");
  expect(schedules.filter(({ text }) => text === "Added once")).toHaveLength(1);
});

test("an edit that someone else got to first shows the conflict, even after another card was saved", async ({
  page,
  world,
}) => {
  const editor = await world.server.addUser("editor");
  await signIn(page, world.server, "editor");
  await editor.call("config.instructions", { scope: "me", text: "Be brief" });
  await open(page, world, "/settings");
  const [instructions, agents] = [form(page, "Request settings"), form(page, "Agent settings")];
  const text = box(instructions, "Instructions");
  const saveAgents = () => button(agents, "Save").click();

  await editor.call("config.instructions", { scope: "me", text: "Be kind" });
  await saveAgents();
  await expect(text).toHaveValue("Be kind");

  await text.fill("Be bold");
  await editor.call("config.instructions", { scope: "me", text: "Be exact" });
  await saveAgents();
  await expect(text).toHaveAccessibleDescription('Changed to "Be exact" since you began to edit.');
  await button(instructions, "Save").click();
  await expect(instructions.getByRole("alert")).toContainText("someone else changed this first");
  await expect(text).toHaveValue("Be bold");
  await button(instructions, "Save").click();
  await expect(instructions.getByRole("status")).toHaveText("Saved");
  expect((await editor.call("config.show")).settings.instructions.value).toBe("Be bold");

  const { id } = await editor.call("memory.add", { text: "Tabs", category: "preference" });
  await open(page, world, `/memory?edit=${id}`);
  const memory = page.getByRole("listitem");
  await box(memory, "Memory").fill("Two spaces");
  await editor.call("memory.edit", { id, text: "Four spaces" });
  await button(memory, "Save").click();
  await expect(box(memory, "Memory")).toHaveAccessibleDescription(/Changed to "Four spaces"/);
  await button(memory, "Save").click();
  await expect.poll(async () => (await editor.call("memory.list")).memories).toMatchObject([{ text: "Two spaces" }]);
});

test("chat runs nothing by accident, and offers to send prose as a request", async ({ page, world }) => {
  const writer = await world.server.addUser("writer");
  await signIn(page, world.server, "writer");
  const requests = async () =>
    (await writer.call("runs.list", { person: "writer" })).runs.map(({ request }) => request);
  await open(page, world, "/chat");
  const prose = "handoff create button does nothing, please fix it";
  for (const [text, words] of [
    ["/confg show", "did you mean config show?"],
    ["/runs", "runs list"],
    ["runs list is slow", 'starts like the command "runs list"'],
    [prose, "nothing was done"],
  ]) {
    await say(page, text);
    await expect(page.getByRole("main").getByRole("alert")).toContainText(words);
  }
  expect([await requests(), (await writer.call("handoff.list")).handoffs]).toEqual([[], []]);

  await button(page, "Send as a request").click();
  await expect(page).toHaveURL(/\/chat\/thr_/);
  await say(page, "/help config");
  await expect(page.getByRole("list", { name: "Turns" })).toContainText("config unset");
  await say(page, "/help");
  await expect(page.getByRole("list", { name: "Turns" })).toContainText("users add");
  await expect(page.getByText("/help", { exact: true })).toBeInViewport();
  expect(await requests()).toEqual([prose]);
  expect(await writer.call("ask", { text: "/api/users returns 500" })).toMatchObject({
    request: "/api/users returns 500",
  });
});

test("config show in a thread says what its next run would get", async ({ page, world }) => {
  const { run } = await world.play({ channel: "opencode", model: "chat/m", mode: "auto" }, "Done.");
  await open(page, world, `/chat/${run.thread}`);
  await say(page, "/config show");
  const turns = page.getByRole("list", { name: "Turns" });
  await expect(turns).toContainText(
    /next run: agent general, harness opencode \(channel\), model chat\/m \(thread\).*mode auto \(thread\)/,
  );
  await expect(turns).toContainText("Effective harness: coding opencode (channel)");
});
