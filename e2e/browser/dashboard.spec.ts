import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { createParser } from "eventsource-parser";
import { waitForHydration } from "#e2e/support/browser.ts";
import { paused, start, test, writeOutside } from "#e2e/support/dashboard.ts";
import { createRepo } from "#e2e/support/files.ts";
import { approve } from "#e2e/support/review.ts";
import { HARNESSES } from "#e2e/support/world.ts";
import { bash, call, edit } from "#features/demo/scripted/script.ts";

const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==",
  "base64",
);
const facts = (page) => page.getByRole("region", { name: "Facts" });
const steps = (page) => page.getByRole("list", { name: "Steps" });
const card = (page, text) => page.getByRole("article").filter({ hasText: text });

for (const harness of HARNESSES) {
  test(`a run on ${harness} is watched, steered, approved and stopped from its page`, async ({ page, world }) => {
    const first = paused(edit("src/sum.js", "a - b", "a + b", "Fixing the sum."));
    const endless = paused({ text: `Streaming words. ${"More words. ".repeat(4000)}`, pauseMs: 100 });
    const run = await start(
      world,
      { channel: harness },
      first.step,
      writeOutside("one"),
      writeOutside("two"),
      endless.step,
    );
    await page.goto(run.url);
    await expect(facts(page).getByRole("link", { name: `${harness} harness (channel scope)` })).toHaveAttribute(
      "href",
      `/settings/channels/${harness}#harness`,
    );

    first.release();
    await expect(steps(page).getByText("Fixing the sum.")).toBeVisible();
    await expect(card(page, "src/sum.js").locator("ins")).toHaveText("export const sum = (a, b) => a + b;");
    await expect(card(page, "/opt/one.txt")).toContainText("held");
    await expect(facts(page)).toContainText("waiting");
    await expect(page.getByRole("link", { name: /^Inbox/ })).toHaveText("Inbox1");

    await page.getByLabel("Steer this run").fill("Mind the docs");
    await page.keyboard.press("Enter");
    await expect(steps(page).getByText("queued for the next turn")).toBeVisible();
    await card(page, "/opt/one.txt").getByRole("button", { name: "Allow", exact: true }).press("Enter");
    await expect(card(page, "/opt/one.txt")).toContainText("Allowed by admin");

    await card(page, "/opt/two.txt").getByLabel("Reason to tell the model").fill("Keep it in the repo");
    await page.keyboard.press("Enter");
    await expect(card(page, "/opt/two.txt")).toContainText("denied this call: Keep it in the repo");
    await expect(steps(page).getByText("queued for the next turn")).toHaveCount(0);
    await expect.poll(() => run.requests.length).toBe(4);
    expect(JSON.stringify(run.requests[3].messages)).toContain("Mind the docs");

    await page.getByLabel("Mode", { exact: true }).selectOption("auto");
    await expect(steps(page)).toContainText("changed the mode to auto");
    await expect(page.getByLabel("Mode", { exact: true })).toHaveValue("auto");

    endless.release();
    await expect(steps(page)).toContainText("Streaming words.");
    expect(JSON.stringify(await world.admin.events(run.id, "text"))).not.toContain("Streaming words.");
    await page.getByRole("button", { name: "Stop now" }).click();
    await expect(facts(page)).toContainText("stopped");
    await expect(steps(page)).toContainText("The run was stopped");
  });
}

test("a watched run's figures move without the server drawing it again, whatever other runs do", async ({
  page,
  world,
}) => {
  const items = [{ text: "Count", status: "doing" }];
  const [first, last] = [paused({ ...bash("echo one"), usage: { input: 1e5 } }), paused({ text: "Done." })];
  const run = await start(world, {}, first.step, call("update_checklist", { items }), bash("exit 1"), last.step);
  await expect.poll(async () => (await world.admin.events(run.id, "delivered")).length).toBe(1);
  const connected = page.waitForResponse(/\/api\/dashboard\/pulse/);
  await page.goto(run.url);
  await connected;
  const redrawn = [];
  page.on("request", (request) => request.method() === "POST" && redrawn.push(request.url()));

  await world.play({}, "Another run.");
  first.release();
  await expect(card(page, "exit 1")).toContainText("(no output)");
  await expect(page.getByRole("region", { name: "Plan" })).toContainText("Count");
  await expect(facts(page)).toContainText("$0.3");
  const lanes = () => page.getByRole("group", { name: "Timeline" }).locator("span.text-right").allTextContents();
  const [tools, figures] = [(await lanes())[3], (await facts(page).locator("dd").allTextContents()).slice(-2)];
  expect(tools).not.toBe("0ms");
  // A page may be drawn once more as it connects, if the runs changed while it loaded.
  expect(redrawn.length).toBeLessThanOrEqual(1);

  await page.reload();
  expect((await facts(page).locator("dd").allTextContents()).slice(-2)).toEqual(figures);
  last.release();
  await expect(facts(page)).toContainText("succeeded");
});

test("open pages and the chat's history go on through a restart, with no gap or repeat", async ({
  page,
  context,
  world,
}) => {
  await page.goto(`${world.server.url}/chat`);
  await waitForHydration(page);
  await page.getByLabel("Message").fill("config show");
  await page.keyboard.press("Enter");
  await page.waitForURL(/\/chat\/thr_/);
  const chat = page.url();
  // This page does not refresh, so the stop cannot catch it halfway through a render, however slow the machine is.
  await page.goto(`${world.server.url}/settings`);

  const watched = [];
  for (const channel of HARNESSES) {
    const after = paused(bash("echo after"));
    const run = await start(world, { channel }, bash("echo before"), after.step, "All done.");
    const tab = await context.newPage();
    await tab.goto(run.url);
    await expect(card(tab, "echo before")).toContainText("exit 0");
    await tab.evaluate(() => Object.assign(window, { sameDocument: true }));
    watched.push({ tab, after });
  }
  await world.server.stop();
  await expect(page.getByText("Connection lost")).toBeVisible();
  for (const { after } of watched) after.release();
  await world.server.start();

  for (const { tab } of watched) {
    await expect(facts(tab)).toContainText("succeeded");
    await expect(tab.getByRole("article")).toHaveText([/echo before/, /echo after/]);
    await expect(steps(tab).getByText("Resumed where it left off")).toHaveCount(1);
    await expect(steps(tab).getByText("All done.")).toHaveCount(1);
    expect(await tab.evaluate(() => window.sameDocument)).toBe(true);
  }
  await expect(page.getByText("Connection lost")).toBeHidden();
  await page.goto(chat);
  await expect(page.getByText("Effective harness:")).toBeVisible();
});

test("a button allows a push that was mistaken for a secret", async ({ page, world }) => {
  const token = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_");
  const push = bash(`echo ${token} >fixture.txt; git add -A; git commit -qm Fixture; git push -q`);
  const { run } = await world.play({ repo: "app" }, push, "It was refused.");
  await page.goto(run.url);
  await page.getByRole("button", { name: "Not a secret: allow it for this thread" }).click();
  await expect(page.getByText("This thread may now push it.")).toBeVisible();
  const again = await world.play({ thread: run.thread }, bash("git push -q"), "Pushed.");
  expect(again.run.deliveries).toMatchObject([{ commits: 1, unpushed: 0 }]);
});

test("a run reads with scripts off, and what models and tools say stays text", async ({
  page,
  browser,
  context,
  world,
}) => {
  const { run, events } = await world.play(
    { repo: "app" },
    bash(String.raw`printf 'a\0b\377\033[31mred\033[0m 10%%\r100%%\n'`),
    bash(String.raw`printf '\033[32mgreen\033[0m \033[K<img src=x onerror=alert(1)>\n'; exit 3`),
    bash("curl -sS https://docs.example.test/"),
    edit("src/sum.js", "a - b", "a + b"),
    "<script>alert(1)</script> [click](javascript:alert(1)) ![leak](https://example.test/a.png)\n\nThe end.",
    "I left the edit uncommitted.",
  );
  const plain = await (
    await browser.newContext({ javaScriptEnabled: false, storageState: await context.storageState() })
  ).newPage();
  const response = await plain.goto(run.url);
  expect(await response.text()).toContain(">pi harness (defaults scope)<");
  expect(response.headers()["content-security-policy"]).toMatch(
    /script-src 'nonce-[^ ]+' 'strict-dynamic';.*img-src 'self' data:;/,
  );

  await expect(steps(plain).getByText("The end.")).toBeVisible();
  await expect(steps(plain).getByText("I left the edit uncommitted.")).toBeVisible();
  await expect(steps(plain)).toContainText("<script>alert(1)</script>");
  await expect(steps(plain).locator('script, img, a[href^="javascript"]')).toHaveCount(0);
  await expect(card(plain, "exit 3").getByText("green", { exact: true })).toHaveClass("text-good");
  await expect(card(plain, "100%").getByText("red", { exact: true })).toHaveClass("text-bad");
  expect(await steps(plain).textContent()).not.toContain("\x1b");

  await plain.getByRole("button", { name: /^Allow docs.example.test/ }).click();
  await expect(plain.getByText(/This thread may now reach docs.example.test/)).toBeVisible();

  await page.goto(run.url);
  await page.getByRole("link", { name: "Errors only" }).click();
  await expect(page.getByRole("article")).toHaveText([/exit 3/, /curl/]);
  await page.getByRole("link", { name: "Changes" }).click();
  await expect(page.getByRole("navigation", { name: "Changed files" }).getByRole("link")).toHaveText(["sum.js+1−1"]);
  await expect(page.locator("del")).toHaveText("export const sum = (a, b) => a - b;");

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Record" }).click(),
  ]);
  expect(JSON.parse(readFileSync(await download.path(), "utf8"))).toMatchObject({ run: { id: run.id }, events });

  await page.getByRole("button", { name: "Run again on opencode" }).click();
  await expect(facts(page)).toContainText("opencode harness");
  await expect(facts(page)).toContainText("succeeded");
  await expect(page.getByRole("article")).toHaveCount(4);
});

test("a review of a thread's work in a folder runs again on the same commit", async ({ page, world }) => {
  const { server, admin, model } = world;
  const coder = model.script(bash("echo new > new.txt && git add . && git commit -qm New && git push"), "Pushed.");
  const { thread } = JSON.parse((await server.cli(["ask", "--json", "--repo", createRepo(), coder.text])).stdout);
  const first = await admin.ask({ thread, agent: "review", text: model.script(approve(), "Good.").text });
  await page.goto(first.url);
  await page.getByRole("button", { name: "Run again on opencode" }).click();
  await expect(facts(page)).toContainText("opencode harness");

  const again = await admin.ended(page.url().split("/").at(-1));
  const [[before], [after]] = await Promise.all([first, again].map(({ id }) => admin.events(id, "review_pinned")));
  expect([again.status, after.head, after.change.files]).toMatchObject([
    "succeeded",
    before.head,
    [{ path: "new.txt" }],
  ]);
});

test("a long run is paged, searched whole, and streamed from any point to those who may see it", async ({
  page,
  world,
}) => {
  const reads = (from) => ({
    calls: Array.from({ length: 30 }, (_, index) => ({
      tool: "read",
      input: { path: "README.md", limit: from + index },
    })),
  });
  const { run, events } = await world.play(
    { repo: "app" },
    bash("seq 700000 701500 | sed s/^/Line/"),
    reads(1),
    reads(31),
    reads(61),
    bash("head -c 2000000 /dev/zero | tr '\\0' x"),
    "Read it all.",
  );
  await page.goto(run.url);
  await expect(steps(page).getByText("Read it all.")).toBeVisible();
  await expect(card(page, "/dev/zero")).toContainText("it is 2,000,000 bytes");
  await expect(card(page, "seq 700000")).toHaveCount(0);

  await page.getByLabel("Search this run").fill("line700750");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("article")).toHaveText([/Line700750/]);

  await page.goto(run.url);
  await page.getByRole("link", { name: "Earlier steps" }).click();
  await card(page, "seq 700000").locator("summary").press("Enter");
  await expect(card(page, "seq 700000")).not.toContainText("Line700750");
  await expect(page.getByRole("img", { name: "running" })).toHaveCount(0);
  await page.getByRole("link", { name: "Show all of this call" }).click();
  await expect(page.locator("article[aria-current]")).toContainText("Line700750");

  const frames = [];
  const stream = await world.admin.request(`/api/runs/${run.id}/stream?after=1`, { headers: { "last-event-id": "5" } });
  createParser({ onEvent: ({ event, data }) => frames.push(event === "event" ? JSON.parse(data) : event) }).feed(
    await stream.text(),
  );
  expect(frames).toEqual([...events.slice(5), "end"]);

  const other = await world.server.addUser("outsider");
  for (const path of [
    `/runs/${run.id}`,
    `/runs/${run.id}/changes`,
    `/chat/${run.thread}`,
    `/api/runs/${run.id}/stream`,
    `/api/runs/${run.id}/record`,
  ])
    expect((await other.request(path)).status, path).toBe(404);
  expect(await (await other.request("/api/dashboard/costs")).text()).not.toContain(run.id);
  expect((await world.admin.request(`/api/runs/${run.id}/stream?after=x`)).status).toBe(400);
});

test("what is private to a requester reaches nobody else's page, search, stream or download", async ({ world }) => {
  const person = await world.server.addUser("keeper");
  const { text } = world.model.script(call("memory_recall", { query: "walrus allergy" }), "Nothing.");
  const run = await person.ask({ text, channel: "open" });
  const read = async (viewer, path) => (await viewer.request(path)).text();
  for (const path of [
    `/runs/${run.id}`,
    `/runs/${run.id}?q=walrus`,
    `/api/runs/${run.id}/stream`,
    `/api/runs/${run.id}/record`,
  ]) {
    expect(await read(person, path), path).toContain("walrus allergy");
    expect(await read(world.admin, path), path).not.toContain("walrus allergy");
  }
  expect(await read(world.admin, `/runs/${run.id}?q=walrus`)).toContain("No step matches");
});

test("the chat completes commands, keeps no secret, and takes a repo and an image", async ({ page, world }) => {
  await page.goto(`${world.server.url}/chat`);
  const box = page.getByLabel("Message");
  await waitForHydration(page);
  await box.fill("/tokens cr");
  await expect(page.getByRole("option", { name: /tokens create/ })).toBeVisible();
  await box.press("Enter");
  await expect(box).toHaveValue("/tokens create ");
  await box.fill("help");
  await box.press("Enter");
  await page.waitForURL(/\/chat\/thr_/);

  await box.fill("login");
  await box.press("Enter");
  await expect(page.getByRole("status")).toContainText("token=");
  await page.reload();
  await expect(page.getByText("List the commands, or explain one").first()).toBeVisible();
  expect(await page.content()).not.toContain("token=");

  await waitForHydration(page);
  await box.fill("agent:nobody hello");
  await box.press("Enter");
  await expect(page.getByText(/nobody is not an agent/)).toBeVisible();
  await expect(box).toHaveValue("agent:nobody hello");
  await page.locator("input[type=file]").setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer: PIXEL });
  await expect(page.getByText("notes.txt is not a PNG")).toBeVisible();

  const photo = Buffer.concat([PIXEL, Buffer.alloc(4 * 2 ** 20)]);
  await page.locator("input[type=file]").setInputFiles({ name: "photo.png", mimeType: "image/png", buffer: photo });
  await expect(page.getByRole("img", { name: "photo.png" })).toHaveAttribute("src", /^data:image\/jpeg/);

  const { text } = world.model.script("It is **red**.");
  await page.locator("input[type=file]").setInputFiles({ name: "pixel.png", mimeType: "image/png", buffer: PIXEL });
  await expect(page.getByRole("button", { name: "Remove pixel.png" })).toBeVisible();
  await page.getByLabel("Repo").selectOption("app");
  await page.getByLabel("Agent").selectOption("explore");
  await box.fill(text);
  await box.press("Enter");
  const turns = page.getByRole("list", { name: "Turns" });
  await expect(turns.getByRole("link", { name: /succeeded.*explore on pi/ })).toBeVisible();
  await expect(turns.locator("strong")).toHaveText("red");
  await expect(turns.getByRole("img", { name: "pixel.png" })).toHaveJSProperty("naturalWidth", 1);
});

test("the list of runs is live and filtered by its address, and costs never show an unknown price as zero", async ({
  page,
  world,
}) => {
  const person = await world.server.addUser("spender");
  await page.goto(`${world.server.url}/runs?person=spender`);
  await expect(page.getByText("No runs match")).toBeVisible();
  const priced = await person.ask({ text: '=HYPERLINK("x") 100% sure', channel: "opencode" });
  await person.ask({ text: "1000 sure", model: "messages/unpriced", channel: "unpriced" });
  const rows = page.getByRole("list", { name: "Runs" }).getByRole("listitem");
  await expect(rows).toHaveCount(2);
  await page.getByLabel("Harness").selectOption("opencode");
  await expect(page).toHaveURL(/harness=opencode.*person=spender/);
  await expect(rows).toHaveText([/HYPERLINK/]);
  await page.goto(`${world.server.url}/runs?status=lost`);
  await expect(page.getByText(/status: expected one of/)).toBeVisible();

  const ids = async (input) =>
    (await person.call("runs.list", { person: "spender", ...input })).runs.map(({ id }) => id);
  const { next } = await person.call("runs.list", { person: "spender", limit: 1 });
  expect(await ids({ cursor: next })).toEqual([priced.id]);
  for (const text of ["100% SURE", "sure 100%", "perlin", "0%", priced.id, `${priced.url}?step=3`])
    expect(await ids({ text }), text).toEqual([priced.id]);
  expect(await ids({ text: '"sure 100%"' })).toEqual([]);
  const held = paused({ text: "Done." });
  const live = await start(world, {}, held.step);
  expect((await world.admin.call("runs.list", { text: live.request })).runs).toMatchObject([{ id: live.id }]);
  held.release();
  await world.admin.ended(live.id);

  await page.goto(`${world.server.url}/costs`);
  await expect(
    page.getByRole("group", { name: "By model" }).getByRole("listitem").filter({ hasText: "messages/unpriced" }),
  ).toContainText("unknown");
  await expect(
    page.getByRole("group", { name: "By person" }).getByRole("listitem").filter({ hasText: "spender" }),
  ).toContainText("≥ $0.0");
  const csv = await (await person.request("/api/dashboard/costs?days=7")).text();
  expect(csv).toContain(`"'=HYPERLINK(""x"") 100% sure"`);
  expect(csv).toContain('"unknown","true","1000 sure"');
});
