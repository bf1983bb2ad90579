import { afterAll, beforeAll, expect, test } from "vitest";
import { commit, createRepo } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

const WEB = `node -e 'http.createServer((q, r) => { console.log("served", q.url); r.end(process.env.GREETING) }).listen(4100)'`;

const REPOS = {
  // The smallest real toolchain there is. Every other one is installed in the same way.
  plain: {
    ".tool-versions": "jq 1.7\n",
    ".gitignore": "node_modules\n",
    "package.json": JSON.stringify({ scripts: { prepare: "sh prepare.sh" } }),
    "prepare.sh": [
      "mkdir -p node_modules; jq --version >node_modules/built; pwd >~/where",
      "printf '#!/bin/sh\\necho the hook ran in $(cat ~/where); exit 1\\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit",
    ].join("\n"),
  },
  guessed: {
    ".devcontainer.json": JSON.stringify({
      features: {},
      postCreateCommand: "git config core.hooksPath hooks; curl -fsS http://downloads.example.test/browser.zip",
    }),
  },
  configured: {
    ".switchboard.yaml": JSON.stringify({
      environment: {
        env: { GREETING: "from the file", OTHER: "kept" },
        services: {
          web: { command: `sleep 0.3; ${WEB}`, port: 4100 },
          broken: { command: "echo no disk; exit 3", port: 4101 },
        },
      },
    }),
  },
};

let world;

beforeAll(async () => {
  const repos = {
    plain: { url: createRepo(REPOS.plain) },
    guessed: { url: createRepo(REPOS.guessed), access: { read: ["reader"] } },
    configured: { url: createRepo(REPOS.configured), environment: { env: { GREETING: "from config" } } },
    twin: { url: createRepo(REPOS.configured) },
  };
  world = await startWorld({ config: { repos } });
});
afterAll(() => world?.stop());

async function play(input, ...steps) {
  const { run, requests, events } = await world.play(input, ...steps, "Done.");
  expect(run).toMatchObject({ status: "succeeded" });
  return { run, events, system: requests[0].system, results: resultsIn(requests.at(-1)) };
}

test("a repo with no settings gets its toolchain, its dependencies and its git hooks", {
  timeout: 300_000,
}, async () => {
  const { run, system, results } = await play(
    { repo: "plain" },
    bash("cat node_modules/built; jq --version; git status --porcelain"),
    bash('touch "$(dirname "$(command -v jq)")/planted"; git commit --allow-empty -m Empty'),
  );
  expect(run.warnings).toEqual([]);
  expect(results[0]).toMatch(/^(jq-1\.7\S*\n){2}$/);
  expect(results[1]).toMatch(/Read-only file system.*the hook ran/s);
  const other = await play(
    { repo: "app", with: ["plain"] },
    bash("jq --version; command -v jq"),
    bash("cd /repos/plain; command -v jq; cat ~/where"),
    bash("git -C /repos/plain commit --allow-empty -m Empty"),
  );
  expect(other.results).toEqual([
    expect.stringMatching(/^jq-1\.7.*\n\/opt\/toolchains\//),
    "/opt/repos/plain/jq/commands/jq\n/repos/plain\n",
    expect.stringContaining("the hook ran in /repos/plain"),
  ]);
  expect(system).toMatch(/Tools: node \S+, jq 1\.7\S*\nAlready run on the default branch: `npm install/);
});

test("a guess has only the agent's network, and when it fails the run goes on and both are told", async () => {
  const { run, events, results } = await play(
    { repo: "guessed" },
    bash("git config core.hooksPath"),
    bash("echo next"),
  );
  const told = /environment is incomplete.*failed with exit code 22.*downloads\.example\.test is not an allowed host/s;
  expect(run.warnings.join("\n")).toMatch(told);
  expect(results).toEqual([expect.stringMatching(told), "next\n"]);
  expect(results[0]).toMatch(/^hooks\n/);
  expect(events).toContainEqual(expect.objectContaining({ text: "Ignored in .devcontainer.json: features." }));

  const { stdout, code } = await world.server.cli(["repos", "check", "guessed"]);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/\$ git config.*curl: \(22\).*is incomplete/s)]);
});

test("services are ready for the first command, come back with the sandbox, and have logs", async () => {
  const { run, events, system, results } = await play(
    { repo: "configured" },
    bash('curl -s localhost:4100/first; echo " $OTHER"; cat /tmp/services/broken.log'),
    bash("kill -KILL $PPID"),
    bash("curl -s localhost:4100/second"),
  );
  expect(results[0]).toMatch(/^from config kept\nno disk\n.*The service broken exited with code 3/s);
  expect(results[2]).toMatch(/^from config/);
  expect(system).toContain("web (port 4100)");
  expect(run.warnings).toContain("The service broken exited with code 3.");
  expect(events.findLast(({ name }) => name === "web")).toMatchObject({ type: "service", log: "served /second\n" });
});

test("a repo that is added later gets its services and variables, unless a port is taken", async () => {
  const look = 'curl -s localhost:4100; cd /repos/configured; echo " $OTHER"; cd /workspace; echo "[$OTHER]"';
  const { results } = await play(
    { repo: "app" },
    call("add_repo", { repo: "configured" }),
    bash(look),
    call("add_repo", { repo: "twin" }),
    bash("true"),
  );
  expect(results[0]).toContain("configured.web (port 4100)");
  expect(results[1]).toMatch(/^from config kept\n\[\]\n/);
  expect(results[3]).toContain("The service twin.web was not started, because configured.web has port 4100.");
});

test("only the default branch's file counts, and a mistake in it stops runs with its line", async () => {
  const url = createRepo({ ".switchboard.yaml": "environment: { env: { WHO: main } }" });
  await world.server.cli(["repos", "add", "pinned", url]);
  const change = "echo 'environment: { env: { WHO: agent } }' >.switchboard.yaml; git commit -qam Change; git push -q";
  const { run } = await play({ repo: "pinned" }, bash(change));
  expect((await play({ thread: run.thread }, bash("echo $WHO"))).results.at(-1)).toBe("main\n");

  commit(url, { ".switchboard.yaml": "\nchekcs: [npm test]" });
  expect((await world.play({ repo: "pinned" }, "Done.")).run).toMatchObject({
    status: "failed",
    error: expect.stringContaining(".switchboard.yaml:2: chekcs: unknown key; did you mean checks?"),
  });
});

test("an added repo takes its settings by command, and a check builds what threads then use", async () => {
  await world.server.cli(["repos", "add", "added", createRepo({ ".gitignore": "built\n" })]);
  await world.admin.call("repos.set", { name: "added", setup: "date +%s%N | tee built", env: "A=1" });
  await world.admin.call("repos.set", { name: "added", services: "second = true\na = true" });
  const { status, log } = await world.admin.call("repos.check", { name: "added" });
  expect([status, log]).toEqual(["ready", expect.stringMatching(/service second is ready.*service a is ready/s)]);
  const { results } = await play({ repo: "added" }, bash("echo $A; cat built"));
  expect(results).toEqual([`1\n${/^\d{19}$/m.exec(log)[0]}\n`]);
});

test("a repo's environment is shown only to its readers, and changed or built only by its writers", async () => {
  const [reader, stranger] = [await world.server.addUser("reader"), await world.server.addUser("stranger")];
  const input = { name: "guessed" };
  expect(await reader.call("repos.show", input)).toMatchObject({ mayCheck: false, mayEdit: false });
  await expect(reader.call("repos.check", input)).rejects.toMatchObject({ status: 403 });
  await expect(reader.call("repos.set", input)).rejects.toMatchObject({ status: 403 });
  for (const name of ["repos.show", "repos.check"])
    await expect(stranger.call(name, input)).rejects.toMatchObject({ status: 404 });
  await expect(world.admin.call("repos.set", input)).rejects.toThrow("is in config.yaml");
});
