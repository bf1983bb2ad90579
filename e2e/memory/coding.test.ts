import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createRepo, git, SAMPLE_FILES } from "#e2e/support/files.ts";
import { PATIENT, playAs, sentIn } from "#e2e/support/memory.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { ownOpenCode } from "#e2e/support/own-opencode.ts";
import { startWorld } from "#e2e/support/world.ts";
import { call } from "#scripted/script.ts";

let world;
beforeAll(async () => {
  world = await startWorld({ config: { memory: PATIENT } });
});
afterAll(() => world?.stop());

/** A person at their own machine, with a clone of `app` and a remote server. */
async function machineOf(name, version = 2) {
  const person = await world.server.addUser(name);
  const opencode = ownOpenCode(version, world.model);
  const project = createRepo({
    ...SAMPLE_FILES,
    "opencode.json": '{ "$schema": "https://opencode.ai/config.json" }\n',
  });
  git(project, "remote", "add", "origin", `file://${world.repo}/`);
  const env = { HOME: opencode.home, SWITCHBOARD_URL: world.server.url, SWITCHBOARD_TOKEN: person.token };
  const state = join(opencode.home, ".local/state/opencode/switchboard");
  return {
    ...{ person, opencode, project, state },
    plugin: join(opencode.home, ".config/opencode/plugins/switchboard-memory.js"),
    credentials: () => join(state, readdirSync(state)[0]),
    coding: (...args) => world.server.cli(["coding", ...args], { env, cwd: project }),
  };
}

test.each([2, 1])(
  "OpenCode %i with the plugin recalls what a pi run saved, until it is revoked or the server is down",
  async (version) => {
    const { person, opencode, project, coding, credentials } = await machineOf(`on${version}`, version);
    await person.call("config.set", { scope: "me", memory: { save: "auto" } });
    const save = call("memory_remember", { text: "Releases are cut from the quince branch", category: "project" });
    await playAs(world, person, { agent: "general", repo: "app", channel: "pi" }, save, "Saved.");
    await person.call("handoff.create", { text: "Stopped at the changelog", repo: "app" });
    expect(await coding("install", "--targets", "opencode", "--memory.save", "review")).toMatchObject({ code: 0 });
    const [client] = (await person.call("clients.list")).clients;

    const recall = call("memory_recall", { query: "release" });
    async function interrupt() {
      await person.call("messages.send", { to: client.name, body: "Mind the walrus" });
      return call("memory_remember", { text: "Uses zsh", category: "fact" });
    }
    let counted;
    async function revoke() {
      counted = await coding("status", "--json");
      await person.call("clients.revoke", { id: client.id });
      return recall;
    }
    // The server stays up for the other tests, so the plugin is pointed at a port that this test has just closed.
    async function goDown() {
      writeFileSync(
        credentials(),
        JSON.stringify({ ...JSON.parse(readFileSync(credentials(), "utf8")), url: await closedAddress() }),
      );
      return call("memory_recall", {});
    }
    const { requests } = await opencode.play(
      join(project, "src"),
      "Make a release.",
      recall,
      interrupt,
      revoke,
      goDown,
      "Done.",
    );
    expect(requests[0].tools).toEqual(
      expect.arrayContaining(["memory_remember", "list_agents", "send_message", "propose_collaboration"]),
    );
    expect(sentIn([requests[0]])).toMatch(/<memories>[^<]*quince[\s\S]*<handoff[^<]*changelog/);
    expect(sentIn([requests[2]])).toMatch(/<agent_message trust="untrusted"[^<]*walrus/);
    expect(resultsIn(requests.at(-1))).toEqual(
      ["quince", "inbox", "revoked", "cannot be reached"].map((word) => expect.stringContaining(word)),
    );
    expect(JSON.parse(counted.stdout)).toEqual({
      ...{ installed: true, filesOk: true, reachable: true, paired: true, categories: 4, messaging: true },
      counters: {
        ...{ memory_recall: 1, memory_remember: 1, list_agents: 0, send_message: 0, propose_collaboration: 0 },
        ...{ ambient_memories: 1, handoffs: 1, messages_received: 1 },
      },
    });

    expect((await opencode.play(project, "Make a release.", "Still here.")).stdout).toContain("Still here.");
    expect(git(project, "status", "--porcelain", "--ignored")).toBe("");
  },
);

async function closedAddress() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}`;
}

test("another repo gets nothing, even at the paired path", async () => {
  const { person, opencode, project, coding } = await machineOf("mover");
  await person.call("memory.add", { text: "Releases use quince", category: "project", repo: "app" });
  await coding("install");
  git(project, "remote", "set-url", "origin", "git@example.test:acme/other.git");
  const { requests } = await opencode.play(project, "Make a release.", call("memory_recall", {}), "Done.");
  expect(resultsIn(requests.at(-1))).toEqual([expect.stringContaining("granted this agent nothing here")]);
  expect(sentIn(requests)).not.toContain("quince");
});

test("install is repeatable, doctor repairs all but a revoke, and uninstall leaves nothing", async () => {
  const { person, opencode, project, coding, credentials, plugin, state } = await machineOf("tidy");
  const snapshot = async () => [
    await person.call("clients.list"),
    ...[plugin, credentials()].map((file) => statSync(file).mtimeMs),
  ];
  await coding("install", "--targets", "opencode");
  const before = await snapshot();
  expect(before[0].clients).toMatchObject([
    { grants: [{ categories: ["preference", "fact", "project", "instruction"] }] },
  ]);
  expect((await coding("install", "--targets", "opencode")).stdout).toContain("Nothing changed");
  const withNoVariables = await world.server.cli(["coding", "install"], { env: { HOME: opencode.home }, cwd: project });
  expect(withNoVariables.stdout).toContain("Nothing changed");
  expect(await snapshot()).toEqual(before);
  expect(statSync(credentials()).mode & 0o777).toBe(0o600);
  expect((await coding("status")).stdout).not.toMatch(new RegExp(`sbc_|/|${basename(project)}`, "i"));

  rmSync(plugin);
  chmodSync(credentials(), 0o644);
  expect(await coding("doctor")).toMatchObject({ code: 0, stdout: "Repaired: plugin, credentials.\n" });
  expect(statSync(credentials()).mode & 0o777).toBe(0o600);
  writeFileSync(credentials(), "{");
  expect(await coding("doctor")).toMatchObject({ code: 0, stdout: "Repaired: client, credentials.\n" });
  await person.call("grants.revoke", { id: before[0].clients[0].grants[0].id });
  expect(await coding("doctor")).toMatchObject({ code: 1, stdout: expect.stringContaining("holds no grant") });

  expect(await coding("uninstall")).toMatchObject({ code: 0, stdout: "Removed.\n" });
  expect([plugin, state].filter(existsSync)).toEqual([]);
  expect((await person.call("clients.list")).clients).toEqual([]);
});
