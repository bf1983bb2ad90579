import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createRepo, git, scratchFolder } from "#e2e/support/files.ts";
import { startGitHub } from "#e2e/support/github.ts";
import { addClient, playAs } from "#e2e/support/memory.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { heldStep, startScript } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { Slack } from "#e2e/support/slack.ts";
import { submitForm } from "#e2e/support/surfaces.ts";
import { FEATURE_HARNESSES, startWorld } from "#e2e/support/world.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

let world, slack, github, payroll, admin;
/** Alice may write to payroll, Bob may read it, and Carol may do neither. */
let alice, bob, carol;

beforeAll(async () => {
  [slack, github] = await Promise.all([new Slack().start("http"), startGitHub()]);
  payroll = createRepo();
  const clone = join(scratchFolder("clone"), "copy");
  git(payroll, "clone", "-q", payroll, clone);
  const access = { read: ["group:finance"], write: ["Alice"] };
  world = await startWorld({
    env: { ...slack.env, ...github.env },
    config: {
      groups: { finance: ["bob", "future-cfo"] },
      permission: { bash: { "echo held": "ask" } },
      repos: {
        payroll: { url: payroll, access },
        "payroll-again": { url: `${payroll}/` },
        "payroll-clone": { url: clone },
        vault: { url: createRepo(), access: {} },
        site: { url: github.addRepo("acme/site", { "a.txt": "Public\n" }).url },
        salaries: { url: github.addRepo("acme/salaries", { "a.txt": "Private\n" }).url, access },
      },
      channels: { books: { repo: "payroll" }, dev: { repo: "app" } },
    },
  });
  slack.serverUrl = world.server.url;
  admin = world.admin;
  [alice, bob, carol] = await Promise.all(["alice", "bob", "carol"].map((name) => world.server.addUser(name)));
  await admin.call("users.grant", {
    name: "carol",
    grants: ["config:write", "runs:write", "repos:write", "users:write"],
  });
  await admin.call("users.grant", { name: "bob", grants: ["runs:write"] });
});
afterAll(async () => {
  await world?.stop();
  slack?.close();
  github?.close();
});

const reposOf = async (person) => (await person.call("repos.list")).repos.map(({ name }) => name);
const refusal = (promise) =>
  promise.then(
    () => "It was allowed.",
    (error) => error.message,
  );

/** A stored repo that only Alice may use, so that a test can take it from her. */
async function addRepo(name) {
  const url = createRepo();
  await admin.call("repos.add", { name, url, write: ["alice"] });
  return url;
}

describe("access lists", () => {
  test("they hold under a second name and for a clone, and empty ones leave a repo to admins", async () => {
    expect(await reposOf(carol)).toEqual(["app", "site"]);
    expect(await reposOf(bob)).toEqual(expect.arrayContaining(["payroll", "payroll-again", "payroll-clone"]));
    expect(await reposOf(alice)).not.toContain("vault");
    expect(await reposOf(admin)).toContain("vault");
  });

  test("a hidden repo is refused exactly as one that does not exist", async () => {
    const refused = (repo) => refusal(carol.ask({ text: `in ${repo}: hello` })).then((text) => text.replace(repo, "X"));
    expect(await refused("payroll")).toBe(await refused("nowhere"));
    expect(await refused("payroll")).toBe("X is not a repo; the repos are app and site");
    expect(await refusal(carol.call("config.set", { scope: "me", repo: "payroll" }))).toContain("is not a repo");
    expect(await refusal(carol.call("repos.remove", { name: "payroll" }))).toBe("There is no repo payroll.");
    expect(await refusal(carol.ask({ text: "hello", channel: "books" }))).toMatch(
      /^You do not have access to the repo that/,
    );
  });

  test.each(FEATURE_HARNESSES)("on %s, read access allows reading agents, and write access a push", async (channel) => {
    const asked = { repo: "payroll", channel };
    expect((await playAs(world, bob, { ...asked, agent: "explore" }, "Read.")).run.reply).toBe("Read.");
    const push = bash("git commit -qm Raise --allow-empty && git push origin HEAD");
    const { run } = await playAs(world, alice, asked, push, "Pushed.");
    expect(git(payroll, "log", "-1", "--format=%s", run.branch)).toContain("Raise");
    for (const attempt of [
      () => bob.ask({ ...asked, text: "Fix it" }),
      () => bob.ask({ text: "Fix it", repo: "payroll-again", agent: "ship" }),
      () => bob.ask({ text: "More", thread: run.thread }),
      () => bob.call("schedules.add", { cron: "@daily", text: "in payroll: Fix it" }),
      () => bob.call("compare", { text: "Fix it", repo: "payroll", cell: ["pi:messages/m"] }),
    ])
      expect(await refusal(attempt()), String(attempt)).toMatch(/^You may read payroll\S* but not write/);
  });

  test("a member's child run works in the restricted repo", async () => {
    const follow = (request) => call("follow_run", { id: /run_\w+/.exec(resultsIn(request)[0])[0] });
    const start = call("start_run", { agent: "explore", text: world.model.script("From the child.").text });
    const { requests } = await playAs(world, bob, { repo: "payroll", agent: "explore" }, start, follow, "Done.");
    expect(resultsIn(requests.at(-1))[1]).toContain("From the child.");
  });

  test("neither the repo nor its runs, threads, approvals, schedules or costs appear to others", async () => {
    const { run: first } = await playAs(world, alice, { channel: "shared", words: "zebra" }, "No repo yet.");
    const place = { repo: "payroll", thread: first.thread };
    const { text } = world.model.script(bash("echo held"), "Done.");
    const run = await alice.call("ask", { ...place, text: `zebra ${text}` });
    await alice.call("schedules.add", { cron: "@yearly", channel: "shared", text: "in payroll: zebra" });
    await alice.call("schedules.add", { cron: "@yearly", channel: "books", text: "zebra" });
    await expect.poll(async () => (await bob.call("approvals.list")).approvals, { timeout: 60_000 }).toHaveLength(1);
    const [approval] = (await bob.call("approvals.list")).approvals;
    expect((await bob.call("schedules.list")).schedules).toHaveLength(2);
    expect((await bob.call("runs.list", { text: "zebra" })).runs).toHaveLength(2);
    expect(await refusal(bob.call("approvals.approve", { id: approval.id }))).toContain("need write access");
    expect(await refusal(bob.call("ask", { thread: run.thread, text: "Push it" }))).toContain("need write access");

    const secret = new RegExp(`payroll|salaries|vault|zebra|${run.id}|${first.id}`);
    for (const name of ["runs.list", "approvals.list", "schedules.list", "channels.list", "repos.list", "doctor"])
      expect(JSON.stringify(await carol.call(name)), name).not.toMatch(secret);
    expect(JSON.stringify(await carol.call("config.show", { channel: "books" }))).not.toMatch(secret);
    expect((await carol.call("runs.list", { text: "zebra" })).runs).toEqual([]);
    const pages = ["/runs", "/chat", "/inbox", "/schedules", "/settings", "/settings/deployment"];
    for (const path of [...pages, "/settings/channels/books", "/api/dashboard/costs"])
      expect(await (await carol.request(path)).text(), path).not.toMatch(secret);
    expect(await (await bob.request("/costs")).text()).toContain("alice");
    expect(await (await carol.request("/costs")).text()).not.toContain("alice");
    for (const path of [`/api/runs/${run.id}/stream`, `/api/runs/${first.id}/record`, `/chat/${run.thread}`])
      expect((await carol.request(path)).status, path).toBe(404);
    for (const [name, input] of [
      ["runs.events", { id: run.id }],
      ["runs.stop", { id: run.id }],
      ["approvals.approve", { id: approval.id }],
      ["ask", { thread: run.thread, text: "Tell me" }],
      ["acp", { follow: run.id }],
      ["handoff.create", { run: run.id }],
    ])
      expect((await carol.post(name, input)).status, name).toBe(404);
    await alice.call("runs.stop", { id: run.id, mode: "hard" });
  });

  test("the GitHub tools reach a restricted repo only from its own thread", async () => {
    const read = async (person, input, repo) => {
      const step = call("forge_read_file", { repo, path: "a.txt" });
      return resultsIn((await playAs(world, person, input, step, "Done.")).requests.at(-1))[0].trim();
    };
    expect(await read(carol, {}, "site")).toBe("Public");
    expect(await read(carol, {}, "acme/salaries")).toMatch(
      /is not a registered repo on a forge; the registered ones are site$/,
    );
    expect(await read(bob, {}, "salaries")).toContain("is not a registered repo");
    expect(await read(bob, { repo: "salaries", agent: "general" }, "salaries")).toBe("Private");
  });

  test("grants lead to no repo that their holder lacks", async () => {
    expect(await refusal(carol.call("users.add", { name: "future-cfo" }))).toContain("more than you do");
    expect(await refusal(carol.call("repos.access", { name: "app", open: true }))).toContain("Only an admin");
    await admin.call("repos.add", { name: "books", url: createRepo(), read: ["carol,group:finance"] });
    expect(await refusal(carol.call("repos.remove", { name: "books" }))).toContain("Only an admin");
    expect(await refusal(admin.call("repos.access", { name: "books", read: ["group:fin", "alic"] }))).toMatch(
      /fin is not a group[\s\S]*no user named alic/,
    );
    await admin.call("repos.remove", { name: "books" });
  });

  test("the form changes a stored repo's lists, and opens it again", async () => {
    await addRepo("forms");
    const submit = (fields) =>
      submitForm(admin, "/settings/deployment", (form) => form.includes("Access to forms"), fields);
    await submit({ read: "bob, carol", write: "" });
    expect([await reposOf(alice), await reposOf(carol)].map((names) => names.includes("forms"))).toEqual([false, true]);
    await submit({ do: "open" });
    expect(await reposOf(alice)).toContain("forms");
    await admin.call("repos.remove", { name: "forms" });
  });
});

describe("losing access", () => {
  test.each(FEATURE_HARNESSES)("on %s, a live run is stopped before it can push", async (channel) => {
    const repo = `lost-${channel}`;
    const url = await addRepo(repo);
    const held = heldStep(bash("git commit -qm Late --allow-empty && git push origin HEAD"));
    const run = await startScript(world, alice, { repo, channel }, held.step, "Pushed.");
    await held.reached;
    await admin.call("repos.access", { name: repo, read: ["alice"] });
    held.open();
    expect((await alice.ended(run.id)).status).toBe("stopped");
    expect((await alice.events(run.id, "note")).at(-1).text).toContain("alice no longer has");
    expect(git(url, "branch", "--list", run.branch).trim()).toBe("");
  });

  test("one's own runs, comparisons, schedules and project memories go, and come back with the access", async () => {
    const url = await addRepo("ledger");
    const asked = { repo: "ledger", agent: "explore", text: `giraffe ${world.model.script("Done.").text}` };
    await alice.ask(asked);
    await alice.call("compare", { ...asked, cell: ["pi:messages/m"], wait: true });
    const schedule = await alice.call("schedules.add", { ...asked, cron: "@yearly" });
    await alice.call("memory.add", { text: "giraffe", category: "project", repo: "ledger" });
    await alice.call("memory.add", { text: "Likes tea", category: "fact" });
    await alice.call("handoff.create", { text: "giraffe", repo: "ledger" });
    const client = await addClient(world.server, alice, "laptop", url);
    const lists = ["runs.list", "comparisons.list", "schedules.list", "memory.list", "memory.export", "handoff.list"];
    const shown = async () =>
      [
        ...(await Promise.all(lists.map((name) => alice.call(name)))).map((list) => JSON.stringify(list)),
        await client.recall("giraffe"),
        await (await alice.request("/chat")).text(),
      ].map((text) => text.includes("giraffe"));

    await admin.call("repos.access", { name: "ledger", read: ["bob"] });
    expect(await shown()).toEqual(Array(8).fill(false));
    expect((await alice.call("memory.list")).memories).toHaveLength(1);
    expect(await refusal(admin.call("schedules.run", { id: schedule.id }))).toBe(
      "ledger is not a repo that alice may use",
    );
    await admin.call("repos.access", { name: "ledger", read: ["alice"] });
    expect(await shown()).toEqual(Array(8).fill(true));
  });

  test("removing a restricted repo does not show its runs to the channel", async () => {
    await addRepo("gone");
    const { run } = await playAs(world, alice, { repo: "gone", agent: "explore", channel: "shared" }, "Done.");
    await admin.call("repos.remove", { name: "gone" });
    expect((await carol.post("runs.get", { id: run.id })).status).toBe(404);
    expect((await alice.post("runs.get", { id: run.id })).status).toBe(200);
    const again = carol.call("repos.add", { name: "gone", url: "https://git.example.com/acme/gone.git" });
    expect(await refusal(again)).toContain("Only an admin may add a repo named gone");
  });
});

test("someone who only appeared through Slack has just the channel's repo, until they are admitted", async () => {
  const dana = slack.addUser("dana");
  const [dev, books] = ["dev", "books"].map((name) => slack.addChannel(name, [dana]));
  const direct = slack.addChannel("dana", [dana], { is_im: true });
  const { text } = world.model.script("Looked.");
  await slack.shows(await slack.say(dana, dev, `<@UBOT> ${text}`), "Looked.");
  for (const [channel, request] of [
    [direct, "in payroll: show the salaries"],
    [direct, "in app: hello"],
    [direct, "in nowhere: hello"],
    [dev, "<@UBOT> in site: hello"],
    [books, "<@UBOT> hello"],
  ]) {
    const asked = await slack.say(dana, channel, request);
    const told = await until(() => slack.repliesTo(asked)[0]?.text ?? slack.ephemerals.shift()?.text);
    expect(told, request).toContain("users admit dana");
    expect(told).not.toContain("payroll");
  }
  await admin.call("users.admit", { name: "dana" });
  await slack.shows(await slack.say(dana, direct, `in app: ${text}`), "Looked.");
});
