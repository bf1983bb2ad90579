import { test as base, expect } from "@playwright/test";
import { signIn } from "#e2e/support/browser.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { WEB_APP, withOwnChromium } from "#e2e/support/web-app.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash, call, edit } from "#features/demo/scripted/script.ts";

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern
  world: async ({}, use) => {
    // Chromium asks for hosts of its own, which would make the server start every package manager to ask about them.
    const config = { sandbox: withOwnChromium(), egress: { publicRegistries: false } };
    const world = await startWorld({ files: WEB_APP, config });
    await use(world);
    await world.stop();
  },
});
const browse = (action, input) => call("browser", { action, ...input });

test("a model changes a page and looks at it, and a person sees its screenshot and the running app", async ({
  page,
  world,
}) => {
  test.setTimeout(240_000);
  const { run, requests } = await world.play(
    { repo: "app" },
    edit("index.html", "Old title", "New title"),
    browse("open", { url: "localhost:4100" }),
    browse("type", { ref: "e3", text: "Ada" }),
    browse("click", { ref: "e4" }),
    browse("console"),
    browse("open", { url: "file:///workspace/index.html" }),
    browse("screenshot"),
    call("share_file", { path: "/tmp/screenshots/screenshot-1.png", caption: "The new title" }),
    bash(`echo '<p>Report<script>document.body.append("Script ran")</script>' > /tmp/report.html`),
    call("share_file", { path: "/tmp/report.html" }),
    call("preview", { port: 4100 }),
    bash("git commit -qam Title && git push -q"),
    "Done.",
  );
  const [, opened, , clicked, logged, file] = resultsIn(requests.at(-1));
  expect(opened).toMatch(/heading "New title".*textbox "Name" \[ref=e3\].*button "Greet" \[ref=e4\]/s);
  expect(clicked).toContain("Hello, Ada");
  expect(logged).toContain("error: no cart");
  expect(file).toContain("Give an http or https address");

  await page.goto(run.previews[0].url);
  await expect(page).toHaveURL(/\/login/);
  await signIn(page, world.server);
  // Images load lazily, and the page may replace one while it is still loading.
  const expectScreenshot = (name) =>
    expect(async () => {
      const image = page.getByRole("img", { name });
      await image.scrollIntoViewIfNeeded();
      expect(await image.evaluate(({ naturalWidth }) => naturalWidth)).toBe(1280);
    }).toPass();
  await page.goto(run.url);
  await expectScreenshot("image.png");
  await page.goto(new URL(`/chat/${run.thread}`, run.url).href);
  await expectScreenshot("The new title");
  await expect(page.getByRole("link", { name: /Open the preview/ })).toHaveAttribute("href", run.previews[0].url);

  await page.goto(run.files[1].url);
  await expect(page.locator("body")).toHaveText("Report", { useInnerText: true });

  await page.goto(run.previews[0].url);
  await expect(page).toHaveURL(run.previews[0].url);
  await expect(page.getByRole("heading")).toHaveText("New title");
  await expect(page.getByText("Socket says pong")).toBeVisible();
  expect(await page.evaluate(async () => (await (await fetch("/echo")).json()).headers.cookie ?? "")).not.toMatch(
    /switchboard|session/,
  );

  // A preview under the dashboard's domain could make the browser send the dashboard's cookie.
  const statusFrom = async (site) =>
    (
      await page.request.get(run.files[0].url, { headers: { "sec-fetch-site": site, "sec-fetch-mode": "no-cors" } })
    ).status();
  expect([await statusFrom("same-origin"), await statusFrom("same-site")]).toEqual([200, 401]);
});
