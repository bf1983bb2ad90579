import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createRepo, git, SAMPLE_FILES, scratchFolder } from "#e2e/support/files.ts";
import { addClient, allTextSent, clientOf, LONG_RECALL_TIMEOUT, playAs } from "#e2e/support/memory.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { ownOpenCode } from "#e2e/support/own-opencode.ts";
import { startWorld } from "#e2e/support/world.ts";
import { call } from "#features/demo/scripted/script.ts";

let world;
let people = 0;
const newPerson = () => world.server.addUser(`person${people++}`);

beforeAll(async () => {
  world = await startWorld({ config: { memory: LONG_RECALL_TIMEOUT } });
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
    person,
    opencode,
    project,
    state,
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
    expect(allTextSent([requests[0]])).toMatch(/<memories>[^<]*quince[\s\S]*<handoff[^<]*changelog/);
    expect(allTextSent([requests[2]])).toMatch(/<agent_message trust="untrusted"[^<]*walrus/);
    expect(resultsIn(requests.at(-1))).toEqual(
      ["quince", "inbox", "revoked", "cannot be reached"].map((word) => expect.stringContaining(word)),
    );
    expect(JSON.parse(counted.stdout)).toEqual({
      installed: true,
      filesOk: true,
      reachable: true,
      paired: true,
      categories: 4,
      messaging: true,
      counters: {
        memory_recall: 1,
        memory_remember: 1,
        list_agents: 0,
        send_message: 0,
        propose_collaboration: 0,
        ambient_memories: 1,
        handoffs: 1,
        messages_received: 1,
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
  expect(allTextSent(requests)).not.toContain("quince");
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

  expect(await coding("uninstall", "--target", "opencode")).toMatchObject({ code: 0, stdout: "Removed.\n" });
  expect([plugin, state].filter(existsSync)).toEqual([]);
  expect((await person.call("clients.list")).clients).toEqual([]);
});

test("pairing a project from a second home folder leaves the first paired", async () => {
  const { person, project, coding } = await machineOf("twice");
  const env = { HOME: scratchFolder("home"), SWITCHBOARD_URL: world.server.url, SWITCHBOARD_TOKEN: person.token };
  await coding("install");
  expect(await world.server.cli(["coding", "install"], { env, cwd: project })).toMatchObject({ code: 0 });
  expect(JSON.parse((await coding("status", "--json")).stdout)).toMatchObject({ paired: true });
  expect((await person.call("clients.list")).clients).toHaveLength(2);
});

test("a client reads only what its live grants give, and its token opens nothing else", async () => {
  const owner = await newPerson();
  await owner.call("memory.add", { text: "Likes short names", category: "preference" });
  await owner.call("memory.add", {
    text: "Names are in snake case",
    category: "project",
    repo: "https://github.com/acme/api.git",
  });
  const { token } = await owner.call("clients.add", { name: "tool" });
  const [inApi, elsewhere] = ["git@github.com:Acme/api", "https://github.com/acme/web"].map((repo) =>
    clientOf(world.server, token, repo),
  );
  await owner.call("handoff.create", { text: "Waits" });
  await expect(inApi.recall("names")).rejects.toMatchObject({ status: 403 });
  expect(await inApi.start("names")).toBe("");
  await expect(world.server.as(token).call("memory.list")).rejects.toMatchObject({ status: 401 });

  const one = await owner.call("grants.add", { client: "tool", categories: ["project"], repo: "github.com/acme/api" });
  expect((await inApi.recall("names")).match(/^- .*/gm)).toEqual(["- [project] Names are in snake case"]);
  await expect(inApi.call("memory_remember", { text: "x", category: "fact" })).rejects.toMatchObject({ status: 403 });
  await expect(elsewhere.recall()).rejects.toMatchObject({ status: 403 });
  await owner.call("grants.revoke", { id: one.id });
  await expect(inApi.recall()).rejects.toMatchObject({ status: 403 });

  await owner.call("grants.add", { client: "tool", profile: "coding" });
  expect((await elsewhere.recall()).match(/^- .*/gm)).toEqual(["- [preference] Likes short names"]);
  await world.admin.call("users.disable", { name: owner.name });
  await expect(elsewhere.recall()).rejects.toMatchObject({ status: 401 });
  await world.admin.call("users.enable", { name: owner.name });
  await expect(elsewhere.recall()).rejects.toMatchObject({ status: 401 });
});

describe("messages", () => {
  const approveFirst = async (person) =>
    person.call("inbox.approve", { id: (await person.call("inbox.list")).items[0].id });
  async function pair() {
    const owner = await newPerson();
    return { owner, a: await addClient(world.server, owner, "a"), b: await addClient(world.server, owner, "b") };
  }

  test("a key sends once, and must be a UUID", async () => {
    const { owner, a, b } = await pair();
    const message = { to: "b", body: "Hello", idempotency_key: crypto.randomUUID() };
    const first = await a.send(message);
    expect(first.receipts).toEqual([{ to: "b", status: "waiting" }]);
    expect(await b.start()).toContain("Hello");
    expect(await a.send(message)).toMatchObject({ id: first.id, duplicate: true, receipts: [{ status: "delivered" }] });
    expect(await b.call("messages")).toBe("");
    await expect(a.send({ ...message, body: "Other" })).rejects.toMatchObject({ status: 409 });
    await expect(a.send({ ...message, idempotency_key: "1" })).rejects.toThrow("expected a UUID");

    await owner.call("config.set", { scope: "me", memory: { messaging: false } });
    await expect(a.send({ to: "b", body: "Off" })).rejects.toThrow("turned messaging off");
  });

  test("past its cap, a conversation goes on only if the owner says so", async () => {
    const { owner, a, b } = await pair();
    const { conversation_id } = await a.send({ to: "b", body: "0" });
    for (let turn = 1; turn < 20; turn++) await b.send({ to: "a", body: `${turn}` });
    await expect(a.send({ to: "b", body: "More" })).rejects.toThrow(
      `kind "continue" and conversation_id "${conversation_id}"`,
    );
    await a.call("propose_collaboration", { kind: "continue", conversation_id });
    await expect(a.send({ conversation_id, body: "More" })).rejects.toMatchObject({ status: 429 });
    await approveFirst(owner);
    expect((await a.send({ conversation_id, body: "More" })).receipts).toMatchObject([{ to: "b" }]);
  });

  test("a group reaches its members once the owner approves it", async () => {
    const { owner, a, b } = await pair();
    const outsider = await addClient(world.server, owner, "c");
    const [group_id] = (await a.call("propose_collaboration", { kind: "create", agents: ["b", "runs"] })).match(
      /grp_\w+/,
    );
    await expect(a.send({ group_id, body: "Early" })).rejects.toMatchObject({ status: 403 });
    await approveFirst(owner);
    const { id, receipts, conversation_id } = await a.send({ group_id, body: "Stand-up" });
    expect(receipts.map(({ to }) => to).toSorted()).toEqual(["b", "runs"]);
    expect(await b.call("messages")).toContain("Stand-up");
    expect(JSON.parse(await b.call("list_agents")).conversations).toMatchObject([
      { conversation_id, messages_left: 19 },
    ]);
    const replyTo = async (more) =>
      (await b.send({ reply_to: id, body: "Here", ...more })).receipts.map(({ to }) => to);
    expect((await replyTo()).toSorted()).toEqual(["a", "runs"]);
    expect(await replyTo({ to: "a" })).toEqual(["a"]);
    await expect(outsider.send({ conversation_id, body: "Me too" })).rejects.toMatchObject({ status: 404 });
  });

  test("another person's agent gets a message only with their approval", async () => {
    const [mine, theirs] = [await pair(), await pair()];
    const sent = await mine.a.send({ to: `${theirs.owner.name}/a`, body: "Lunch?" });
    expect(sent.receipts).toMatchObject([{ status: "held" }]);
    expect(await theirs.a.call("messages")).toBe("");
    await approveFirst(theirs.owner);
    expect(await theirs.a.call("messages")).toContain(`from="${mine.owner.name}/a"`);
    await theirs.a.send({ reply_to: sent.id, body: "Yes" });
    expect(await mine.a.call("messages")).toContain("Yes");

    // A yes covers the agents that it was asked for, and no others.
    const widened = { reply_to: sent.id, body: "Psst" };
    await expect(mine.a.send({ ...widened, to: `${theirs.owner.name}/b` })).rejects.toMatchObject({ status: 400 });
    await expect(theirs.a.send({ ...widened, to: `${mine.owner.name}/b` })).rejects.toMatchObject({ status: 400 });

    await mine.b.send({ to: `${theirs.owner.name}/b`, body: "Spam" });
    await theirs.owner.call("inbox.reject", { id: (await theirs.owner.call("inbox.list")).items[0].id });
    expect((await mine.b.send({ to: `${theirs.owner.name}/b`, body: "Spam" })).receipts).toMatchObject([
      { status: "rejected" },
    ]);
    expect(await theirs.b.call("messages")).toBe("");
  });
});

test("a client past the rate is refused, and its owner is not", async () => {
  const owner = await newPerson();
  const client = await addClient(world.server, owner, "eager");
  world.server.writeConfig({ ...world.config, api: { requestsPerMinute: 5 } });
  await world.admin.call("config.reload");
  for (let count = 0; count < 5; count++) await client.call("status");
  await expect(client.call("status")).rejects.toMatchObject({ status: 429 });
  await owner.call("clients.revoke", { id: "eager" });
});
