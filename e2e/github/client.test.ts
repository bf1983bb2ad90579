// The client against the stand-in, with no server.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startGitHub } from "#e2e/support/github.ts";
import { checkRepo } from "#features/forges/doctor.ts";
import { readCommitChecks } from "#integrations/github/checks.ts";
import { connect } from "#integrations/github/client.ts";
import { githubOfVariables } from "#integrations/github/forge.ts";
import { redeliverMissed } from "#integrations/github/missed.ts";

let github;
let api;

beforeAll(async () => {
  github = await startGitHub();
  api = github.addRepo("acme/api");
  github.addRepo("acme/web");
});
afterAll(() => github?.close());

const configWith = (more) => ({ variables: { ...github.env, ...more }, repos: {} });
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
});

test("what has not changed is answered from the cache, page by page", async () => {
  const { rest, paginate, at } = await open("api");
  const { number, comments } = api.addIssue({ comments: Array.from({ length: 150 }, (_, id) => ({ id })) });
  const read = () => paginate(rest.issues.listComments, { ...at, issue_number: number, per_page: 100 });
  await read();
  const before = github.notModified;
  comments.push({ id: 150 });
  expect(await read()).toEqual(comments);
  expect(github.notModified).toBe(before + 1);
});

test("every page of a commit's check runs and statuses is read", async () => {
  for (let n = 0; n < 230; n++) {
    api.checks.push({ name: `run ${n}`, status: "completed", conclusion: "success", output: {} });
    api.statuses.push({ context: `status ${n}`, state: n === 229 ? "error" : "success" });
  }
  const { checks } = await readCommitChecks(await open("api"), "main");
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
  const { checks } = await readCommitChecks(await open("web"), "main");
  expect(checks.map(({ outcome }) => outcome)).toEqual(["running", "undecided", "failed"]);
});

const withToken = (GITHUB_TOKEN) => ({ GITHUB_TOKEN, GITHUB_APP_ID: "", GITHUB_APP_PRIVATE_KEY: "" });

describe.each(["App", "token"])("read with the %s", (kind) => {
  const failed = [1, { test: "failure" }];
  let repo;
  let client;
  beforeAll(async () => {
    repo = github.addRepo(`acme/${kind}`);
    repo.statuses.push({ context: "deploy", state: "success" });
    client = await open(kind, kind === "token" ? withToken(github.addToken(repo.name)) : {});
  });

  test.each([
    ["a later run of its workflow passed", [failed, [1, { test: "success" }]], []],
    ["it passed and then failed", [[1, { test: "success" }], failed], ["test"]],
    ["another workflow's job has its name", [failed, [2, { test: "success" }]], ["test"]],
    ["another event's run passed", [failed, [1, { test: "success" }, { event: "push" }]], ["test"]],
    ["a later run skipped it", [failed, [1, { test: "skipped", title: "success" }]], ["test"]],
    [
      "a cancelled run was replaced",
      [
        [1, { matrix: "cancelled" }],
        [1, { "matrix (1)": "success" }],
      ],
      [],
    ],
    [
      "a run that could not start was replaced",
      [
        [1, {}, { conclusion: "startup_failure" }],
        [1, { test: "success" }],
      ],
      [],
    ],
    ["a run could not start", [[1, {}, { conclusion: "startup_failure" }]], ["GitHub Actions workflow"]],
  ])("a check's latest result counts when %s", async (_name, runs, notPassed) => {
    onTestFinished(() => {
      for (const list of [repo.checks, repo.workflowRuns]) list.length = 0;
    });
    for (const run of runs) repo.addWorkflowRun(...run);
    const { checks, caveat } = await readCommitChecks(client, "main");
    expect(checks.filter(({ outcome }) => outcome !== "passed").map(({ name }) => name)).toEqual(notPassed);
    expect(checks.at(-1).name).toBe("deploy");
    expect(caveat).toEqual(kind === "token" ? expect.stringContaining("only GitHub Actions") : undefined);
  });

  test("a workflow that is still running promises more checks", async () => {
    repo.addWorkflowRun(1, { build: "success" }, { status: "in_progress" });
    expect(await readCommitChecks(client, "main")).toMatchObject({ hasMore: true });
  });
});

const doctor = (variables) =>
  checkRepo(githubOfVariables({ ...configWith(variables), github: { repos: {} } }), { name: "api", url: api.url });

test.each([
  [{}, true, /PRIVATE_KEY\.$/],
  [{ workflows: undefined }, true, /may not push changes to .github.workflows/],
  [{ contents: "read", pull_requests: "read" }, false, /lacks write access to Contents, write access to Pull requests/],
  [{ checks: undefined }, false, /lacks read access to Checks/],
])("doctor judges an App with the permissions %o", async (changes, ok, detail) => {
  const { permissions } = github;
  onTestFinished(() => void Object.assign(github, { permissions }));
  github.permissions = { ...permissions, ...changes };
  expect(await doctor()).toMatchObject({ ok, detail: expect.stringMatching(detail) });
});

test.each([
  [{ scopes: "repo, workflow" }, true, /GITHUB_TOKEN\.$/],
  [{ scopes: "public_repo" }, false, /lacks the repo scope/],
  [{ push: false }, false, /lacks an owner who may push/],
  [{}, true, /were not checked/],
])("doctor judges a token with %j", async (token, ok, detail) =>
  expect(await doctor(withToken(github.addToken(api.name, token)))).toMatchObject({
    ok,
    detail: expect.stringMatching(detail),
  }),
);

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
