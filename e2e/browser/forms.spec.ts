import { expect } from "@playwright/test";
import { signIn, waitForHydration } from "#e2e/support/browser.ts";
import { test } from "#e2e/support/dashboard.ts";

const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
const box = (within, name) => within.getByRole("textbox", { name, exact: true });
const row = (page, text) => page.getByRole("listitem").filter({ hasText: text });

test("with scripts off, the chat, memory and schedules take what is typed, and a refusal keeps it", async ({
  browser,
  world,
}) => {
  const { url } = world.server;
  const person = await world.server.addUser("plain");
  const page = await (await browser.newContext({ javaScriptEnabled: false })).newPage();
  const secondTab = await page.context().newPage();
  for (const tab of [page, secondTab]) await tab.goto(person.link);
  for (const tab of [page, secondTab]) await press(tab, "Continue");
  await expect(secondTab).not.toHaveURL(/\/login/);

  await page.goto(`${url}/chat`);
  await box(page, "Message").fill("agent:nobody one\ntwo");
  await page.getByLabel("Mode", { exact: true }).selectOption("auto");
  await press(page, "Send");
  await expect(page.getByRole("alert")).toContainText("nobody is not an agent");
  await expect(box(page, "Message")).toHaveValue("agent:nobody one\ntwo");
  await box(page, "Message").fill("one\ntwo");
  await press(page, "Send");
  await expect(page).toHaveURL(/\/chat\/thr_/);
  const [run] = (await person.call("runs.list", { person: "plain" })).runs;
  expect(await person.ended(run.id)).toMatchObject({ request: "one\ntwo", mode: "auto" });
  await box(page, "Message").fill("login");
  await press(page, "Send");
  await expect(page.getByRole("status")).toContainText("token=");

  await page.goto(`${url}/memory`);
  await box(page, "Memory").fill("Tabs,\nnot spaces");
  await page.getByLabel("Category").selectOption("project");
  await press(page, "Remember");
  await expect(box(page, "Repo")).toHaveAccessibleDescription("required for a project memory");
  await box(page, "Repo").fill(" git@github.com:acme/api.git ");
  await press(page, "Remember");
  expect((await person.call("memory.list")).memories).toMatchObject([
    { text: "Tabs,\nnot spaces", category: "project" },
  ]);

  const [memory, tooLong] = [page.getByRole("listitem"), "long ".repeat(500)];
  await memory.getByText("Edit").click();
  await box(memory, "Memory").fill(tooLong);
  await press(memory, "Save");
  await expect(box(memory, "Memory")).toHaveValue(tooLong);
  await expect(box(memory, "Memory")).toHaveAccessibleDescription(/2,?000/);
  await box(memory, "Memory").fill("Spaces");
  await press(memory, "Save");
  await expect(memory).toContainText("SpacesProjectgithub.com/acme/api");
  await memory.getByRole("checkbox").check();
  await press(memory, "Forget");
  await expect(page.getByText("Nothing is remembered yet")).toBeVisible();

  await page.goto(`${url}/memory?view=clients`);
  await box(page, "Client name").fill(" Laptop ");
  await press(page, "Pair");
  await expect(page.getByRole("status")).toContainText("Copy this token now");

  await page.goto(`${url}/schedules`);
  await box(page, "Request").fill("Leap day");
  await page.getByLabel("When").fill("0 17 29 2 *");
  await box(page, "Time zone").fill("Atlantis");
  await press(page, "Add schedule");
  await expect(box(page, "Time zone")).toHaveAttribute("aria-invalid", "true");
  await box(page, "Time zone").fill("Europe/Berlin");
  await press(page, "Add schedule");
  await press(row(page, "Leap day"), "Pause");
  expect((await person.call("schedules.list")).schedules).toMatchObject([{ cron: "0 17 29 2 *", paused: true }]);
});

test("a form keeps its text through a lost connection, a refusal for size or rate, and an ended session", async ({
  page,
  context,
  world,
}) => {
  const { server, config } = world;
  const person = await server.addUser("typist");
  await signIn(page, server, "typist");
  await page.goto(`${server.url}/memory?view=handoffs`);
  const snapshot = box(page, "Snapshot");
  async function refused(text, words) {
    await snapshot.fill(text);
    await press(page, "Hand off");
    await expect(page.getByRole("main").getByRole("alert")).toContainText(words);
    expect((await snapshot.inputValue()) === text).toBe(true);
  }
  await waitForHydration(page);

  await context.setOffline(true);
  await refused("Half done", "The server did not answer");
  await context.setOffline(false);

  const cookies = await context.cookies();
  await context.clearCookies();
  await refused("Half done", "You are signed out");
  await context.addCookies(cookies);

  const huge = await person.request("/memory", { method: "POST", body: "x".repeat(2 ** 21 + 1) });
  expect([huge.status, await huge.text()]).toEqual([413, "This form holds more than 2 MiB. Shorten it."]);

  async function configure(api) {
    server.writeConfig({ ...config, api });
    await server.admin.call("config.reload");
  }
  await configure({ requestsPerMinute: 10 });
  await person.request("/runs");
  await refused("Half done", /requests a minute\. Try again in \d+ s/);
  const tooMany = await person.request("/runs");
  expect([tooMany.status, tooMany.headers.has("retry-after")]).toEqual([429, true]);
  const strangers = await Promise.all(Array.from({ length: 21 }, () => fetch(`${server.url}/login`)));
  expect(strangers.map(({ status }) => status)).toContain(429);
  await configure({});

  await press(page, "Hand off");
  await expect(snapshot).toHaveValue("");
  expect((await person.call("handoff.list")).handoffs).toMatchObject([{ text: "Half done" }]);
});
