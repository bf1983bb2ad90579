// A server with GitHub and Slack, and people who have secrets to keep.
import { afterAll, beforeAll, expect } from "vitest";
import { commit, git } from "#e2e/support/files.ts";
import { deliver, startGitHub } from "#e2e/support/github.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { until } from "#e2e/support/server.ts";
import { runIdOn, Slack } from "#e2e/support/slack.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let github;
let slack;
export let api;
export let world;
let lastId = 0;

beforeAll(async () => {
  github = await startGitHub();
  api = github.addRepo("acme/api");
  api.checks.push({ name: "lint", status: "completed", conclusion: "success", output: {} });
  slack = await new Slack().start("http");
  const config = {
    repos: { api: { url: api.url } },
    github: { pollSeconds: 3600, repos: { api: { review: true } } },
    pi: { compaction: { keepRecentTokens: 500 } },
    opencode: { compaction: { keepTokens: 500 } },
  };
  world = await startWorld({ env: { ...github.env, ...slack.env }, config });
  slack.serverUrl = world.server.url;
});
afterAll(async () => {
  await world?.stop();
  github?.close();
  slack?.close();
});

/** A linked person with a private memory and personal instructions, whose default agent writes. */
export async function addPerson(harness = "pi") {
  const sender = { id: ++lastId, login: `person-${lastId}`, type: "User" };
  const person = await world.server.addUser(sender.login);
  const slackUser = slack.addUser(sender.login);
  await world.admin.call("users.link", { name: sender.login, githubId: sender.id, slack: slackUser });
  await person.call("memory.add", { text: "The launch codename is SECRET-memory", category: "fact" });
  await person.call("config.set", {
    scope: "me",
    agent: "coding",
    instructions: "SECRET-instructions",
    memory: { ambient: { timeoutMs: 30_000 } },
    harness: Object.fromEntries(["general", "coding", "explore", "review", "ship"].map((agent) => [agent, harness])),
  });
  const send = (event, payload) =>
    deliver(world.server, event, { repository: { id: api.id, full_name: "acme/api" }, sender, ...payload });
  const comment = ({ number, title, body, head }, words) =>
    send("issue_comment", {
      action: "created",
      issue: { number, title, body, pull_request: head && {} },
      comment: { id: ++lastId, body: `@switchboard ${words}` },
    });
  async function play(start, steps) {
    const { text, requests } = world.model.script(...steps);
    const run = await world.admin.ended(await start(text));
    expect(run).toMatchObject({ status: "succeeded", harness });
    return { run, sent: JSON.stringify(requests.map(({ body }) => body)), last: requests.at(-1) };
  }
  return {
    person,
    send,
    comment,
    /** Starts a thread in a private Slack channel with a remark. `say` asks the bot there, and `remark` does not. */
    privateThread(opening) {
      const channel = slack.addChannel(`room-${++lastId}`, [slackUser], { is_private: true });
      const { ts: thread_ts } = slack.write(slackUser, channel, opening);
      const cards = () => slack.repliesTo({ thread_ts }).filter((post) => JSON.stringify(post).includes("/runs/run_"));
      const seen = new Set();
      const say = (words, ...steps) =>
        play(async (text) => {
          await slack.say(slackUser, channel, `<@UBOT> ${words} ${text}`, { thread_ts });
          const id = await until(() =>
            cards()
              .map(runIdOn)
              .find((id) => !seen.has(id)),
          );
          seen.add(id);
          return id;
        }, steps);
      return { say, remark: (text) => slack.write(slackUser, channel, text, { thread_ts }) };
    },
    mention: (issue, words, ...steps) => play(async (text) => (await comment(issue, `${words} ${text}`)).run, steps),
    ask: ({ words = "", ...input }, ...steps) =>
      play(async (text) => (await person.call("ask", { repo: "api", ...input, text: `${words} ${text}` })).id, steps),
  };
}

export const push = (file) => bash(`echo done >${file} && git add ${file} && git commit -qm Add && git push`);
export const open = call("forge_open_pull_request", { title: "A change" });
export const follow = (request) => call("follow_run", { id: /run_\w+/.exec(resultsIn(request).at(-1))[0] });
export const commentOn = ({ number }) => call("forge_comment", { number, body: "A remark." });

function pushTo(branch, from = "main") {
  git(api.clone, "checkout", "-qB", branch, from);
  commit(api.clone, { [`${branch}.txt`]: `${++lastId}\n` });
  git(api.clone, "push", "-qf", "origin", branch);
}

export function openPull(branch) {
  pushTo(branch);
  return api.addPull({ title: `Add ${branch}`, head: branch, base: "main" });
}
