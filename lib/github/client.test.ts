import { createEmulator } from "emulate";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect } from "./client.ts";
import { findPull } from "./pulls.ts";

// Against an emulator that others wrote, so that the client and our own stand-in cannot share a misreading of the API.
let emulator;
let variables;

beforeAll(async () => {
  const app = {
    ...{ app_id: 1, slug: "switchboard", name: "Switchboard" },
    permissions: { contents: "write", issues: "write", pull_requests: "write" },
    installations: [{ installation_id: 7, account: "acme", repository_selection: "all" }],
  };
  const repos = ["api", "web"].map((name) => ({ owner: "acme", name, private: true, auto_init: true }));
  const seed = { github: { orgs: [{ login: "acme" }], repos, apps: [app] } };
  emulator = await createEmulator({ service: "github", port: 0, seed });
  const key = emulator.generatedSecrets[0].value;
  variables = { GITHUB_API_URL: emulator.url, GITHUB_APP_ID: "1", GITHUB_APP_PRIVATE_KEY: key };
});
afterAll(() => emulator?.close());

const open = (name, more) =>
  connect(
    { variables: { ...variables, ...more }, github: { repos: {} } },
    { name, url: `${emulator.url}/acme/${name}.git` },
  );

test("as an App it opens and finds a pull request, and follows pages, with a token that is for one repo", async () => {
  const github = await open("api");
  const { rest, paginate, at } = github;
  const { sha } = (await rest.repos.getBranch({ ...at, branch: "main" })).data.commit;
  await rest.git.createRef({ ...at, ref: "refs/heads/switchboard/one", sha });
  const { number } = (await rest.pulls.create({ ...at, head: "switchboard/one", base: "main", title: "One" })).data;
  expect(await findPull(github, "switchboard/one")).toMatchObject({ number, base: { ref: "main" } });
  expect(await findPull(github, "switchboard/two")).toBeUndefined();

  expect(await paginate(rest.repos.listBranches, { ...at, per_page: 1 })).toHaveLength(2);
  await expect(rest.issues.create({ owner: "acme", repo: "web", title: "Elsewhere" })).rejects.toMatchObject({
    name: "Fault",
  });
});

test("the key may have Windows line ends, or be on one line", async () => {
  for (const lineEnd of ["\r\n", "\\n", "\\r\\n"]) {
    const GITHUB_APP_PRIVATE_KEY = variables.GITHUB_APP_PRIVATE_KEY.replaceAll("\n", lineEnd);
    await expect(open("api", { GITHUB_APP_PRIVATE_KEY })).resolves.toHaveProperty("at.repo", "api");
  }
});

test.each([
  ["api", { GITHUB_APP_PRIVATE_KEY: "-----BEGIN RSA PRIVATE KEY-----" }, "must hold the text of the App's .pem file"],
  ["api", { GITHUB_APP_ID: "" }, "GITHUB_APP_ID is not set"],
  ["gone", {}, "The GitHub App is not installed on acme/gone"],
])("%s with %j is refused by name", (name, more, message) => expect(open(name, more)).rejects.toThrow(message));
