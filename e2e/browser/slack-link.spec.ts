import AxeBuilder from "@axe-core/playwright";
import { expect, test } from "@playwright/test";
import { signIn } from "../support/browser.ts";
import { runIdOn, Slack } from "../support/slack.ts";
import { startWorld } from "../support/world.ts";

test("login joins a Slack person to the signed-in user, only when they confirm", async ({ page, browser }) => {
  test.slow();
  const slack = await new Slack().start("http");
  const world = await startWorld({ env: slack.env });
  try {
    slack.serverUrl = world.server.url;
    const person = slack.addUser("ada");
    const channel = slack.addChannel("dev", [person], { is_private: true });
    const say = (text) => slack.say(person, channel, `<@UBOT> ${text}`);
    const run = async () => {
      const card = await slack.shows(await say(world.model.script("Hello.").text), "Succeeded");
      return runIdOn(card);
    };
    const login = async () => {
      await say("login");
      return /<(http[^>]+)>/.exec(await slack.takeEphemeral(person))[1];
    };
    const web = await world.server.addUser("lovelace");
    await web.call("config.set", { scope: "me", harness: { general: "opencode" }, effort: "high" });
    await slack.shows(await say("config set me --effort low --harness.review opencode"), "Set for you");
    await say("memory add --category fact --text “I use tabs”");
    await slack.takeEphemeral(person);
    const id = await run();

    const signedOut = await browser.newPage();
    await signedOut.goto(await login());
    await signedOut.waitForURL((url) => !url.pathname.startsWith("/login"));
    expect((await signedOut.goto(`${world.server.url}/runs/${id}`)).status()).toBe(200);

    await signIn(page, world.server, "lovelace");
    const link = await login();
    await page.goto(link);
    await expect(page.getByRole("heading", { name: "Link a Slack account?" })).toBeVisible();
    expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
    await page.getByRole("button", { name: "Link accounts" }).click();
    expect((await web.post("runs.get", { id })).status).toBe(404);

    const answer = Promise.withResolvers();
    const live = await say(world.model.script(() => answer.promise).text);
    await slack.shows(live, "Open the run");
    await page.getByRole("checkbox").check();
    await page.getByRole("button", { name: "Link accounts" }).click();
    await expect(page.getByText("ada has a live run")).toBeVisible();
    answer.resolve({ text: "Done." });
    await slack.shows(live, "Succeeded");

    await page.goto(link);
    await page.getByRole("checkbox").check();
    await page.getByRole("button", { name: "Link accounts" }).click();
    await page.waitForURL("**/settings");
    expect(await web.call("runs.get", { id })).toMatchObject({ requester: "lovelace" });
    const { agents } = await web.call("config.show", { channel });
    expect([agents.review.harness.value, agents.general.effort.value]).toEqual(["opencode", "low"]);
    expect(JSON.stringify(await web.call("memory.list"))).toContain("I use tabs");
    const next = await web.call("runs.get", { id: await run() });
    expect(next).toMatchObject({ requester: "lovelace", harness: "opencode", harnessScope: "user" });

    const second = slack.addUser("grace");
    await slack.say(second, slack.addChannel("ops", [second]), "<@UBOT> login");
    await page.goto(/<(http[^>]+)>/.exec(await slack.takeEphemeral(second))[1]);
    await page.getByRole("checkbox").check();
    await page.getByRole("button", { name: "Link accounts" }).click();
    await expect(page.getByText("lovelace already has a Slack account")).toBeVisible();
  } finally {
    await world.stop();
    slack.close();
  }
});
