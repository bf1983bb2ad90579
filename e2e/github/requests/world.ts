import { afterAll, beforeAll } from "vitest";
import { commit, git, SAMPLE_FILES } from "#e2e/support/files.ts";
import { deliver, startGitHub } from "#e2e/support/github.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { startWorld } from "#e2e/support/world.ts";

export const ERIN = { id: 4242, login: "erin-gh", type: "User" };
export let world;
export let github;
export let api;
export let admin;
export let erin;
export let everyMinute;

beforeAll(async () => {
  github = await startGitHub();
  api = github.addRepo("acme/api", { ...SAMPLE_FILES, ".env": "KEY=hush\n" });
  const web = github.addRepo("acme/web", { "index.html": "<p>Web</p>\n" });
  github.addRepo("acme/unlisted");
  const repos = { api: { url: api.url }, web: { url: web.url } };
  world = await startWorld({
    env: github.env,
    config: { repos, github: { pollSeconds: 3600, repos: { api: { review: true } } } },
  });
  admin = world.admin;
  erin = await world.server.addUser("erin");
  await admin.call("users.link", { name: "erin", githubId: ERIN.id });
  // The queue looks at its schedules twice a minute, so this one is added long before it is looked for.
  everyMinute = await erin.call("schedules.add", { cron: "* * * * *", text: world.model.script("On time.").text });
});
afterAll(async () => {
  await world?.stop();
  github?.close();
});

/** What the model read for each of these calls. */
export async function results(input, ...calls) {
  const { requests } = await world.play(input, ...calls, "Done.");
  return resultsIn(requests.at(-1));
}

export function openPull(branch) {
  git(api.clone, "checkout", "-qB", branch, "main");
  commit(api.clone, { [`${branch}.txt`]: "New\n" });
  git(api.clone, "push", "-q", "origin", branch);
  return api.addPull({ title: `Add ${branch}`, head: branch, base: "main" });
}

export const repository = () => ({ id: api.id, full_name: "acme/api" });
let commentId = 0;
export function commentOn({ number, title, body: about, head }, body, sender = ERIN) {
  const issue = { number, title, body: about, pull_request: head && {} };
  return { action: "created", repository: repository(), sender, issue, comment: { id: ++commentId, body } };
}
export const mention = (...args) => deliver(world.server, "issue_comment", commentOn(...args));
