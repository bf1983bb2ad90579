import { describe, expect, test } from "vitest";
import { git, SAMPLE_FILES } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { bash, call } from "#features/demo/scripted/script.ts";
import { admin, api, ERIN, erin, github, mention, openPull, results, world } from "./world.ts";

describe("tools", () => {
  test("an agent with no workspace reads files, search results, every page of an issue, a pull request and its failing log", async () => {
    const comments = Array.from({ length: 130 }, (_, n) => ({
      created_at: new Date(),
      user: ERIN,
      body: `Comment ${n}.`,
    }));
    const issue = api.addIssue({ title: "Sum is wrong", body: "It subtracts.", comments });
    const pull = openPull("read-me");
    const check = { app: { slug: "github-actions" }, output: {} };
    api.checks.push(
      { ...check, id: 1, name: "lint", conclusion: "success" },
      { ...check, id: 2, name: "test", conclusion: "failure" },
    );
    github.log = `${"noise\n".repeat(200_000)}2027-01-01T00:00:00.0Z \x1b[31mexpected 5\x1b[0m\n##[error]Exit code 1.\nCleaning up\n`;

    const [file, folder, found, read, changes, checks] = await results(
      {},
      call("forge_read_file", { repo: "api", path: "src/sum.js" }),
      call("forge_read_file", { repo: "acme/web", path: "" }),
      call("forge_search_code", { repo: "api", query: "check passed" }),
      call("forge_read_issue", { repo: "api", number: issue.number }),
      call("forge_read_pull_request", { repo: "api", number: pull.number }),
      call("forge_read_checks", { repo: "api", number: pull.number }),
    );
    expect([file, folder, found]).toEqual([SAMPLE_FILES["src/sum.js"], "index.html", "check.mjs"]);
    expect(read).toMatch(/Sum is wrong[\s\S]*It subtracts[\s\S]*Comment 0\.[\s\S]*Comment 129\./);
    expect(changes).toMatch(/Add read-me[\s\S]*read-me.txt[\s\S]*\+New/);
    expect(checks).toMatch(/^lint: success\ntest: failure[\s\S]*\nexpected 5\n##\[error\]Exit code 1\.$/);
    expect(new Set(github.tokens.values())).toEqual(new Set(["acme/api", "acme/web"]));
  });

  test("a long issue is fetched once for all its pages", async () => {
    const comments = Array.from({ length: 90 }, (_, n) => ({
      created_at: new Date(),
      user: ERIN,
      body: `Comment ${n}. ${"word ".repeat(200)}`,
    }));
    const { number } = api.addIssue({ title: "Long", comments });
    const pages = await results(
      {},
      ...[1, 2, 3].map((page) => call("forge_read_issue", { repo: "api", number, page })),
    );
    expect(pages.join("").match(/Comment \d+/g)).toHaveLength(90);
    expect(github.requests.filter(({ line }) => line.endsWith(`/issues/${number}/comments`))).toHaveLength(1);
  });

  test("they reach registered repos only, keep to the rules on reading, and a reader cannot write", async () => {
    const [unlisted, secret, written] = await results(
      { agent: "explore", repo: "api" },
      call("forge_read_file", { repo: "acme/unlisted", path: "README.md" }),
      call("forge_read_file", { path: ".env" }),
      call("forge_comment", { number: 1, body: "Hello" }),
    );
    expect(unlisted).toContain("not a registered repo");
    expect(secret).not.toContain("hush");
    expect(written).toContain("forge_comment");
    expect([...github.tokens.values()]).not.toContain("acme/unlisted");
    expect(api.issues.flatMap(({ comments }) => comments).filter(({ body }) => body.includes("Hello"))).toEqual([]);
  });

  test("a writer opens and updates the pull request of its own branch, and commits credit the requester's account", async () => {
    const open = (title) =>
      call("forge_open_pull_request", { title, body: "For @acme/everyone ![x](http://example.test/x)" });
    const { text, requests } = world.model.script(
      open("Early"),
      bash("git commit -q --allow-empty -m Empty && git push"),
      open("First"),
      open("Second"),
      "Done.",
    );
    const run = await erin.ask({ text, repo: "api", channel: "opencode" });
    const [early, , opened, updated] = resultsIn(requests.at(-1));
    const pull = api.pulls.at(-1);
    expect([early, opened, updated]).toEqual(
      [/not pushed yet/, /^Opened/, /^Updated/].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(pull).toMatchObject({ title: "Second", head: { ref: run.branch }, base: { ref: "main" } });
    expect(pull.body).not.toMatch(/@acme|!\[/);
    expect(git(api.folder, "log", "-1", "--format=%ae", run.branch)).toBe("4242+erin@users.noreply.127.0.0.1");

    const followUp = await mention(pull, `@switchboard ${world.model.script("Noted.").text}`);
    expect(await admin.ended(followUp.run)).toMatchObject({ thread: run.thread });
  });

  test("a short rate limit is waited out, a long one is told, a revoked token is replaced, and a failed write is not sent again", async () => {
    const issue = api.addIssue({ title: "Limits" });
    const read = call("forge_read_issue", { number: issue.number });
    const route = new RegExp(`^GET .*/issues/${issue.number}$`);
    github.once(route, () => ({
      status: 403,
      json: { message: "You have exceeded a secondary rate limit." },
      headers: { "retry-after": "1" },
    }));
    github.once(route, (act) => act());
    const reset = Math.round(Date.now() / 1000) + 3000;
    github.once(/^GET .*\/web\/issues/, () => ({
      status: 429,
      json: { message: "API rate limit exceeded" },
      headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset },
    }));
    github.once(route, (act) => github.tokens.clear() ?? act());
    github.once(new RegExp(`^POST .*/issues/${issue.number}/`), (act) => act() && { status: 502, json: {} });

    const answers = await results(
      { repo: "api" },
      read,
      call("forge_read_issue", { repo: "web", number: 1 }),
      read,
      read,
      call("forge_comment", { number: issue.number, body: "Once" }),
    );
    const expected = [
      /Limits/,
      /rate limit is reached. Try again in \d\d min/,
      /GitHub rejected/,
      /Limits/,
      /may have been made/,
    ];
    expect(answers).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
    expect(issue.comments).toHaveLength(1);
  });

  test("doctor says whether each repo answers", async () => {
    const { stdout } = await world.server.cli(["doctor"]);
    expect(stdout).toContain("acme/api answers to GITHUB_APP_PRIVATE_KEY");
  });
});
