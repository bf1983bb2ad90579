// The client against the stand-in, with no server.
import { afterAll, beforeAll, expect, test } from "vitest";
import { startGitHub } from "#e2e/support/github.ts";
import { listCommitChecks } from "#integrations/github/checks.ts";
import { connect } from "#integrations/github/client.ts";
import { redeliverMissed } from "#integrations/github/webhooks/missed.ts";

let github;
let api;

beforeAll(async () => {
  github = await startGitHub();
  api = github.addRepo("acme/api");
  github.addRepo("acme/web");
});
afterAll(() => github?.close());

const configWith = (more) => ({ variables: { ...github.env, ...more }, github: { repos: {} } });
const open = (name, more) => connect(configWith(more), { name, url: `${github.url}/acme/${name}.git` });

test("as an App it has a token that is for one repo", async () => {
  const { rest, at } = await open("api");
  expect((await rest.repos.get(at)).data.full_name).toBe("acme/api");
  await expect(rest.repos.get({ ...at, repo: "web" })).rejects.toMatchObject({ code: "not_found" });
});

test.each(["\r\n", "\n", "\\r\\n"])("the key's lines may end in %j", (lineEnd) => {
  const GITHUB_APP_PRIVATE_KEY = github.env.GITHUB_APP_PRIVATE_KEY.replaceAll("\\n", lineEnd);
  return expect(open("api", { GITHUB_APP_PRIVATE_KEY })).resolves.toHaveProperty("at.repo", "api");
});

test.each([
  ["api", { GITHUB_APP_PRIVATE_KEY: "-----BEGIN RSA PRIVATE KEY-----" }, "must hold the text of the App's .pem file"],
  ["api", { GITHUB_APP_ID: "" }, "GITHUB_APP_ID is not set"],
  ["gone", {}, "The GitHub App is not installed on acme/gone"],
])("%s with %j is refused by name", (name, more, message) => expect(open(name, more)).rejects.toThrow(message));

test("a write that gets no answer is sent once, and is said to be in doubt", async () => {
  const { rest, at } = await open("api");
  const { number, comments } = api.addIssue({ title: "Doubt" });
  github.once(/^POST .*comments$/, (act) => act() && { hangUp: true });
  await expect(rest.issues.createComment({ ...at, issue_number: number, body: "Once" })).rejects.toThrow(
    /Cannot reach GitHub.*may have been made/,
  );
  expect(comments).toHaveLength(1);
});

test.each([
  ["a time to retry", 403, { "retry-after": "3000" }],
  ["a spent quota", 403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": Math.round(Date.now() / 1000) + 3000 }],
  ["a bare 429", 429, {}],
])("after %s, nothing more is asked until the limit lifts", async (_name, status, headers) => {
  const { rest, at } = await open("api");
  const before = github.requests.length;
  github.once(/^GET/, () => ({ status, headers, json: { message: "Slow down" } }));
  for (const _ of [1, 2])
    await expect(rest.repos.get(at)).rejects.toThrow(/rate limit is reached. Try again in \d+ min/);
  expect(github.requests).toHaveLength(before + 1);
  // Search has a limit of its own.
  await expect(rest.search.code({ q: "repo:acme/api sum" })).resolves.toHaveProperty("status", 200);
});

test("every page of a commit's check runs and statuses is read", async () => {
  for (let n = 0; n < 230; n++) {
    api.checks.push({ name: `run ${n}`, status: "completed", conclusion: "success", output: {} });
    api.statuses.push({ context: `status ${n}`, state: n === 229 ? "error" : "success" });
  }
  const checks = await listCommitChecks(await open("api"), "main");
  expect(checks).toHaveLength(460);
  expect(checks.filter(({ outcome }) => outcome !== "passed")).toMatchObject([
    { name: "status 229", outcome: "failed" },
  ]);
});

test("a workflow that has started no job counts as a check, and another App's empty suite does not", async () => {
  const suite = (slug, status, conclusion, runs = 0) => ({
    app: { slug },
    status,
    conclusion,
    latest_check_runs_count: runs,
  });
  const check_suites = [
    suite("github-actions", "pending", null),
    suite("github-actions", "completed", "action_required"),
    suite("github-actions", "completed", "startup_failure"),
    suite("github-actions", "completed", "success", 2),
    suite("other", "queued", null),
  ];
  github.once(/check-suites$/, () => ({ status: 200, json: { total_count: 5, check_suites } }));
  const checks = await listCommitChecks(await open("web"), "main");
  expect(checks.map(({ outcome }) => outcome)).toEqual(["running", "undecided", "failed"]);
});

test("deliveries that never arrived are asked for again, oldest first, unless they are old or keep failing", async () => {
  const sent = (guid, status_code, more) => ({
    guid,
    status_code,
    event: "issue_comment",
    action: "created",
    delivered_at: new Date().toISOString(),
    ...more,
  });
  const oldestFirst = [
    sent("old", 502, { delivered_at: "2020-01-01T00:00:00Z" }),
    sent("timed out", 0),
    ...[502, 200].map((status) => sent("mended", status)),
    ...[401, 401, 401, 401].map((status) => sent("hopeless", status)),
    ...Array.from({ length: 120 }, (_, n) => sent(`label ${n}`, 502, { event: "issues", action: "labeled" })),
    sent("down", 502),
  ];
  github.deliveries = oldestFirst.map((one, id) => ({ ...one, id })).toReversed();
  await redeliverMissed(configWith());
  const asked = github.requests.flatMap(({ line }) => /(\d+)\/attempts$/.exec(line)?.[1] ?? []);
  expect(asked.map((id) => oldestFirst[id].guid)).toEqual(["timed out", "down"]);
});

test("a refused redelivery does not hold up the next, but a rate limit does", async () => {
  const missed = {
    status_code: 502,
    event: "issue_comment",
    action: "created",
    delivered_at: new Date().toISOString(),
  };
  github.deliveries = [903, 902, 901].map((id) => ({ ...missed, id, guid: `guid ${id}` }));
  github.once(/901\/attempts$/, () => ({ status: 422, json: { message: "No" } }));
  github.once(/902\/attempts$/, () => ({
    status: 403,
    headers: { "retry-after": "3000" },
    json: { message: "Slow down" },
  }));
  await expect(redeliverMissed(configWith())).rejects.toMatchObject({ code: "rate_limited" });
  expect(github.requests.flatMap(({ line }) => /(90\d)\/attempts$/.exec(line)?.[1] ?? [])).toEqual(["901", "902"]);
});
