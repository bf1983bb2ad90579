import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import { signIn } from "#e2e/support/browser.ts";
import { createRepo } from "#e2e/support/files.ts";
import { MODEL_KEY } from "#e2e/support/model.ts";
import { Switchboard } from "#e2e/support/server.ts";
import { startPrivateGit } from "#e2e/support/sites.ts";
import { PROBE_TOOL } from "#engine/models/probe.ts";
import { startScriptedModel } from "#features/demo/scripted/server.ts";

const TOKEN = "git-token-5be1c07a";

test("an admin pastes a key, adds a private repo and sends a first request, all on /start", async ({ page }) => {
  const answer = ({ tools }) =>
    tools.includes(PROBE_TOOL) ? { calls: [{ tool: PROBE_TOOL, input: { status: "ok" } }] } : { text: "Hello there." };
  const model = await startScriptedModel(answer, { key: MODEL_KEY });
  const git = await startPrivateGit(createRepo(), TOKEN);
  const provider = { wire: "openai-chat", baseUrl: model.url, apiKeyEnv: "OWN_KEY", models: { only: {} } };
  const server = await new Switchboard({ config: { providers: { own: provider } } }).start();
  try {
    await signIn(page, server);
    await page.goto(`${server.url}/start`);
    const task = (name) => page.getByRole("listitem").filter({ has: page.getByRole("heading", { name }) });
    const expectState = (name, state) =>
      expect(task(name).getByRole("img", { name: state, exact: true })).toBeVisible();
    await expectState("Model", "to do");
    await expect(page.getByRole("main")).not.toContainText("switchboard ");

    await page.getByLabel("API key").fill("not-the-right-key");
    await page.getByRole("button", { name: "Test and save" }).click();
    await expect(page.getByText("own/only did not pass the test, so nothing was saved")).toBeVisible();
    await page.getByLabel("API key").fill(` ${MODEL_KEY} `);
    await page.getByRole("button", { name: "Test and save" }).click();
    await expect(task("Model")).toContainText("Runs use own/only.");

    await page.getByLabel("Address").fill(git.repoUrl);
    await page.getByLabel("Access token").fill(TOKEN);
    await page.getByRole("button", { name: "Add repo" }).click();
    await expectState("Repo", "done");
    expect(readFileSync(join(server.folder, ".env.local"), "utf8")).toMatch(/^OWN_KEY='.+'\nREPO_\w+_TOKEN='.+'\n$/);
    expect(JSON.stringify(await server.admin.call("audit.list"))).not.toMatch(new RegExp(`${TOKEN}|${MODEL_KEY}`));

    await expectState("First request", "to do");
    await page.getByLabel("Repo", { exact: true }).selectOption({ index: 1 });
    await page.getByLabel("Message").fill("Say hello");
    await page.getByRole("button", { name: "Send" }).click();
    await expect(page.getByRole("link", { name: /succeeded.*coding on pi/i })).toBeVisible();
    await page.goto(`${server.url}/start`);
    await expectState("First request", "done");
  } finally {
    await server.stop();
    model.close();
    git.close();
  }
});
