import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { bash, call } from "#features/demo/scripted/script.ts";
import { startCompanyProxy } from "./support/company-proxy.ts";
import { scratchFolder, writeFiles } from "./support/files.ts";
import { startGitHub } from "./support/github.ts";
import { CLIENT_SECRET, cookieClient, startIdentityProvider } from "./support/identity-provider.ts";
import { startTracker } from "./support/mcp-servers.ts";
import { resultsIn, startModel } from "./support/model.ts";
import { until } from "./support/server.ts";
import { startSite } from "./support/sites.ts";
import { Slack } from "./support/slack.ts";
import { startWorld } from "./support/world.ts";

let proxy;
let slack;
let github;
let idp;
let tracker;
let farModel;
let world;
let localIdp;

beforeAll(async () => {
  [proxy, slack, github, idp, tracker, farModel] = await Promise.all([
    startCompanyProxy(),
    new Slack().start("socket"),
    startGitHub(),
    startIdentityProvider(),
    startTracker("code"),
    startModel(),
  ]);
  localIdp = idp.url;
  idp.url = await proxy.publish("idp.test", idp.url);
  slack.url = await proxy.publish("slack.test", slack.url);
  const githubUrl = await proxy.publish("github.test", github.url);
  const modelUrl = await proxy.publish("model.test", farModel.url);
  const trackerUrl = `${await proxy.publish("tracker.test", tracker.url)}/mcp`;
  github.addRepo("acme/api").addIssue({ title: "Far away" });
  const plugin = join(scratchFolder("plugin"), "team");
  writeFiles(plugin, {
    ".mcp.json": JSON.stringify({ tracker: { url: trackerUrl, headers: { Authorization: "Bearer code" } } }),
  });

  world = await startWorld({
    env: {
      ...slack.env,
      ...github.env,
      ...proxy.variables,
      SLACK_API_URL: `${slack.url}/api/`,
      GITHUB_API_URL: `${githubUrl}/api/v3`,
      NODE_EXTRA_CA_CERTS: proxy.authorityFile,
      GIT_SSL_CAINFO: proxy.authorityFile,
      CLIENT_SECRET,
    },
    config: {
      providers: { far: { wire: "anthropic-messages", baseUrl: modelUrl, apiKeyEnv: "MODEL_KEY", models: { m: {} } } },
      repos: { api: { url: `${githubUrl}/acme/api.git` } },
      plugins: [{ path: plugin }],
      permission: { mcp__tracker__find: "allow" },
      signIn: {
        allow: ["team.test"],
        oidc: { issuer: idp.url, clientId: "switchboard", clientSecretEnv: "CLIENT_SECRET" },
      },
    },
  });
});
afterAll(async () => {
  await world?.stop();
  for (const service of [proxy, slack, github, idp, tracker, farModel]) service?.close();
});

test("Slack's socket and API are reached through the proxy", async () => {
  await until(() => slack.sockets.clients.size === 1);
  const ada = slack.addUser("ada");
  const asked = await slack.say(ada, slack.addChannel("dev", [ada]), `<@UBOT> ${world.model.script("Heard.").text}`);
  await slack.shows(asked, "Heard.");
});

test("a model, git, GitHub's API and an MCP server are reached through the proxy", async () => {
  const { text, requests } = farModel.script(
    call("forge_read_issue", { repo: "api", number: 1 }),
    call("mcp__tracker__find", { id: 7 }),
    bash("ls"),
    "Done.",
  );
  expect(await world.admin.ask({ text, repo: "api", model: "far/m" })).toMatchObject({ error: null, reply: "Done." });
  expect(resultsIn(requests.at(-1))).toEqual(
    ["Far away", "Ticket 7", "README.md"].map((part) => expect.stringContaining(part)),
  );
});

test("an identity provider is reached through the proxy", async () => {
  idp.next = { sub: "1", email: "dev@team.test", email_verified: true };
  const browser = cookieClient(world.server.url, (url) => url.replace(idp.url, localIdp));
  await browser.signIn("oidc");
  expect(await browser.whoAmI()).toBe("dev@team.test");
});

test("loopback never goes to the proxy, and web_fetch still refuses it", async () => {
  const site = await startSite();
  const { requests } = await world.play({}, call("web_fetch", { url: site.url }), "Done.");
  site.close();
  expect(resultsIn(requests.at(-1))[0]).toMatch(/not an allowed host|private address/);
  expect(site.requests).toEqual([]);
  expect(proxy.asked.filter((target) => !target.endsWith(".test:443"))).toEqual([]);
});
