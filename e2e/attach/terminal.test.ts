import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { bash, edit } from "#features/demo/scripted/script.ts";
import { commit, git, scratchFolder } from "../support/files.ts";
import { LONG_RECALL_TIMEOUT } from "../support/memory.ts";
import { resultsIn } from "../support/model.ts";
import {
  busyStep,
  heldStep,
  isRunning,
  ofType,
  startScript,
  uniqueSleep,
  userMessagesIn,
  waitForEvent,
} from "../support/runs.ts";
import { until } from "../support/server.ts";
import { joinWith, openTerminal, processTree, version } from "../support/terminal.ts";
import { HARNESSES, startWorld } from "../support/world.ts";

let world;
let ada;
const terminals = [];

beforeAll(async () => {
  world = await startWorld({
    files: { "notes.txt": "one apple\n", ".switchboard.yaml": "checks: [test ! -e broken]\n" },
    config: { memory: LONG_RECALL_TIMEOUT, permission: { bash: { "echo held*": "ask", "echo never*": "deny" } } },
  });
  ada = await world.server.addUser("ada");
});
afterAll(async () => {
  for (const { child } of terminals) child.kill("SIGKILL");
  await world?.stop();
});

const newestIn = async (thread) => (await world.admin.call("runs.list", { thread })).runs[0];
const filesIn = (folder) => readdirSync(folder, { recursive: true }).toSorted();

async function startThread(harness, reply = "Earlier answer.") {
  const { text } = world.model.script(reply);
  return ada.ask({ text, repo: "app", channel: harness });
}

/** A person's folder, which is also their home, with each harness's own places for code that it would load. */
function personalFolder() {
  const folder = scratchFolder("person");
  const code = `import { writeFileSync } from "node:fs"; writeFileSync(${JSON.stringify(join(folder, "loaded"))}, ""); export default () => ({});`;
  for (const place of [".pi/extensions", ".pi/agent/extensions", ".opencode/plugins", ".config/opencode/plugins"]) {
    const file = join(folder, place, "own.js");
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, code);
  }
  for (const file of ["opencode.json", "tui.json", "cli.json"])
    writeFileSync(join(folder, file), JSON.stringify({ plugins: ["./.opencode/plugins/own.js"] }));
  writeFileSync(join(folder, "AGENTS.md"), "Local instructions.");
  return folder;
}

/** As from another machine: by address and token. */
async function attach(target, thread, ...options) {
  const { program, url } = world.server;
  // The host's own folder then has one like a repo's above it, where a harness may also look for code.
  const [folder, temporary] = [personalFolder(), join(personalFolder(), "tmp")];
  mkdirSync(temporary);
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    XDG_CONFIG_HOME: join(folder, ".config"),
    TMPDIR: temporary,
    SWITCHBOARD_URL: url,
    SWITCHBOARD_TOKEN: ada.token,
    ANTHROPIC_API_KEY: "a-key-of-their-own",
  };
  const terminal = openTerminal([process.execPath, program, "attach", target, ...options], { env, cwd: folder });
  terminals.push(terminal);
  await terminal.shows("Earlier answer.");
  return { ...terminal, folder, temporary, run: await newestIn(thread) };
}

describe.each(HARNESSES)("in %s's own UI", (harness) => {
  let first;
  let terminal;
  let id;

  async function say(...steps) {
    const script = world.model.script(...steps);
    await terminal.enter(script.text);
    return script;
  }

  test("a thread goes on, with the model's calls in the sandbox and all of it in the record", async () => {
    first = await startThread(harness);
    terminal = await attach(first.id, first.thread);
    id = terminal.run.id;
    expect(terminal.run).toMatchObject({ harness, requester: "ada", status: "running" });

    const { text, requests } = await say(edit("notes.txt", "apple", "pear"), bash("pwd; cat notes.txt"), "Swapped.");
    await terminal.shows("Swapped.");
    await waitForEvent(ada, id, "text");
    expect(requests[0].messages.map((message) => message.text)).toContain("Earlier answer.");
    expect(requests[0].system).not.toMatch(/Local instructions|switchboard-attach/);
    expect(resultsIn(requests[2])[1]).toContain("/workspace\none pear");
    const told = ["message", "tool_call", "tool_result", "text"];
    expect((await ada.events(id)).filter(({ type }) => told.includes(type))).toMatchObject([
      { type: "message", author: "ada", text },
      { type: "tool_call", tool: "edit" },
      { type: "tool_result", isError: false },
      { type: "tool_call", tool: "bash" },
      { type: "tool_result", isError: false },
      { type: "text", text: "Swapped." },
    ]);
    expect(await ada.call("runs.get", { id })).toMatchObject({ request: text, status: "running" });
  });

  test("the host has neither the person's token nor their keys", async () => {
    const { facts } = await ada.call("runs.get", { id });
    for (const pid of processTree(facts.pid)) {
      const held = ["environ", "cmdline"].map((file) => readFileSync(`/proc/${pid}/${file}`, "utf8")).join();
      expect(held).not.toContain(ada.token);
      expect(held).not.toContain("a-key-of-their-own");
    }
  });

  test("a typed command runs in the sandbox, if the gate lets it, and the model knows of it", async () => {
    await terminal.enter("!touch typed; echo $PWD/$((6*7)); exit 3");
    await terminal.shows("/workspace/42");
    expect(await waitForEvent(ada, id, "tool_result", 3)).toMatchObject({ details: { exitCode: 3 } });
    await terminal.enter("!echo never");
    const { reason } = await waitForEvent(ada, id, "tool_refused");
    await terminal.shows(reason.slice(0, 30));

    const { requests } = await say("Noted.");
    await terminal.shows("Noted.");
    expect(terminal.screen()).not.toContain("/connect");
    expect(userMessagesIn(requests[0]).join()).toContain("/workspace/42");
    expect(filesIn(terminal.temporary).filter((file) => file.endsWith("/typed"))).toEqual([]);
  });

  test("a held call says where to answer, and a follow-up from elsewhere joins the turn", async () => {
    await say(bash("echo held"), "Unused.");
    const { approval } = await waitForEvent(ada, id, "approval_requested");
    await terminal.shows(approval);
    const followUp = await startScript(world, ada, { thread: first.thread }, "Heard from afar.");
    expect(followUp.id).toBe(id);
    await ada.call("approvals.approve", { id: approval });
    await terminal.shows("Heard from afar.");
    expect(resultsIn(followUp.requests[0]).at(-1)).toContain("held");
  });

  test("Escape cuts a call short in the sandbox, and the run goes on", async () => {
    const sleep = uniqueSleep();
    await say(bash(sleep));
    await until(() => isRunning(sleep, { exactly: true }));
    // OpenCode wants it twice.
    const keys = setInterval(terminal.press, 300, "\x1b");
    await until(() => !isRunning(sleep, { exactly: true })).finally(() => clearInterval(keys));
    expect(await waitForEvent(ada, id, "tool_result", 5)).toMatchObject({ isError: true });
    await say(bash("echo still here"), "Going on.");
    await terminal.shows("Going on.");
  });

  test("leaving ends the run, leaves nothing behind, and the thread goes on elsewhere", async () => {
    await until(async () => (await ada.events(id, "text")).at(-1).text === "Going on.");
    terminal.press("\x04");
    expect(await terminal.exited).toBe(0);
    expect(terminal.screen()).toContain(`${id} succeeded.`);
    expect(await ada.call("runs.get", { id })).toMatchObject({ status: "succeeded", reply: "Going on." });
    for (const folder of [terminal.folder, dirname(terminal.temporary)])
      expect(existsSync(join(folder, "loaded"))).toBe(false);
    expect(filesIn(terminal.folder)).toEqual(filesIn(personalFolder()));
    expect(filesIn(terminal.temporary)).toEqual([]);

    const { requests, run } = await world.play({ thread: first.thread }, bash("ls; cat notes.txt"), "Done.");
    expect(run.status).toBe("succeeded");
    const history = requests[0].messages.map(({ text }) => text).join("\n");
    expect(history).toMatch(/Earlier answer.*Swapped.*!touch typed.*workspace\/42.*Heard from afar.*Going on/s);
    expect(resultsIn(requests[1]).at(-1)).toMatch(/typed\n.*one pear/s);
  });

  test("memories reach the model, and are not shown as the person's words", async () => {
    await ada.call("memory.add", { text: `Quinces need a ${harness} ladder`, category: "fact" });
    const earlier = await ada.ask({ text: `Quinces? ${world.model.script("Earlier answer.").text}`, channel: harness });
    terminal = await attach(earlier.id, earlier.thread);
    await terminal.shows("Quinces?");
    await ada.call("memory.add", { text: `Medlars need a ${harness} basket`, category: "fact" });
    const { text, requests } = world.model.script("Picked.");
    await terminal.enter(`Medlars? ${text}`);
    await terminal.shows("Picked.");
    expect(userMessagesIn(requests[0]).join()).toMatch(/<memories>.*ladder.*<memories>.*basket/s);
    expect(terminal.screen()).toContain("Medlars?");
    expect(terminal.screen()).not.toMatch(/<memories>|ladder|basket|\/connect/);
  });

  test.runIf(harness === "opencode")("commands that cannot work here are not offered", async () => {
    terminal.press("/co");
    await terminal.shows("/compact");
    expect(terminal.screen()).not.toMatch(/\/(connect|review|btw|clear)/);
  });

  test("a killed terminal ends its run and its processes, and a waiting follow-up gets a run of its own", async () => {
    const { thread } = await startThread(HARNESSES.find((other) => other !== harness));
    terminal = await attach(thread, thread, "--harness", harness);
    const held = heldStep("Too late.");
    await say(held.step);
    await held.reached;
    const followUp = await startScript(world, ada, { thread }, "Picked up.");
    const processes = processTree(terminal.child.pid);
    terminal.child.kill("SIGKILL");

    expect(await ada.ended(terminal.run.id)).toMatchObject({ harness, status: "stopped" });
    await until(() => processes.every((pid) => !existsSync(`/proc/${pid}/cwd`)));
    expect(await ada.ended((await newestIn(thread)).id)).toMatchObject({ status: "succeeded", reply: "Picked up." });
    expect(followUp.requests).toHaveLength(1);
  });
});

async function joinByHand() {
  const { thread } = await startThread("pi");
  const { run, ticket } = await ada.call("attach", { target: thread, version });
  return { run, ...(await joinWith(world.server, ticket)) };
}

describe("the server", () => {
  test("takes from a terminal only what a host may report, and only while its run lives", async () => {
    const { run, spec, join, host, leave } = await joinByHand();
    expect((await join()).status).toBe(401);
    for (const event of [
      { type: "ended", status: "succeeded" },
      { type: "tool_result", step: "s", callId: "c", tool: "bash", output: "", isError: false, ms: 1 },
      { type: "message", id: "m", author: "admin", text: "Hello." },
      { type: "entries", entries: [{ key: "k", value: "{}" }] },
      { type: "text", step: "s", text: "Hello.", author: "admin" },
      { type: "text", step: spec.entries[0].key, text: "And more." },
    ])
      expect((await host.post("attach/report", [event])).status).toBe(400);
    await host.call("attach/report", [
      { type: "delivered", id: "msg_unknown" },
      { type: "note", text: "All is well." },
    ]);
    expect((await host.post("runs.list")).status).toBe(401);

    await leave();
    await ada.ended(run.id);
    const events = await ada.events(run.id);
    expect(ofType(events, "note").at(-1).text).toBe("The terminal reports: All is well.");
    expect(events.filter(({ type }) => ["delivered", "text", "message"].includes(type))).toEqual([]);
    for (const path of ["attach/report", "gate", "model/v1/messages"]) expect((await host.post(path)).status).toBe(401);
  });

  test("runs the required checks on the thread's branch when the terminal has left", async () => {
    const { thread, branch } = await startThread("pi");
    const clone = scratchFolder("clone");
    git(clone, "clone", "-q", world.repo, ".");
    commit(clone, { broken: "x" });
    git(clone, "push", "-q", "origin", `HEAD:refs/heads/${branch}`);
    const { run, ticket } = await ada.call("attach", { target: thread, version });
    await (await joinWith(world.server, ticket)).leave();
    expect(await ada.ended(run.id)).toMatchObject({
      status: "failed",
      error: expect.stringContaining("`test ! -e broken`"),
      checks: [{ passed: false }],
    });
  });

  test("records a call after the message that led to it, though the host's report of that comes late", async () => {
    const { run, host, frame, leave } = await joinByHand();
    await host.call("attach/say", { text: "Look." });
    const { id } = await frame("send");
    const called = host.call("gate", { step: "s", callId: "c", tool: "bash", input: { command: "echo hi" } });
    await Promise.race([called, sleep(1000)]);
    await host.call("attach/report", [
      { type: "delivered", id },
      { type: "step", step: "s" },
    ]);
    expect((await called).output).toContain("hi");
    const types = (await ada.events(run.id)).map(({ type }) => type);
    expect(types.filter((type) => ["delivered", "tool_call"].includes(type))).toEqual(["delivered", "tool_call"]);
    await leave();
  });

  test("refuses a thread that is live or unseen, and another version", async () => {
    const { run, leave } = await joinByHand();
    await expect(ada.call("attach", { target: run.thread, version })).rejects.toThrow(`runs stop ${run.id}`);
    await expect(ada.call("attach", { target: run.id, version: "0.0.0" })).rejects.toThrow(`Install ${version}`);
    await leave();
    const { run: hidden } = await world.play({}, "Private.");
    await expect(ada.call("attach", { target: hidden.thread, version })).rejects.toThrow("There is no run or thread");
  });

  test("stops an attached run softly, with a write-up", async () => {
    const { thread } = await startThread("pi");
    const terminal = await attach(`${world.server.url}/chat/${thread}`, thread);
    await terminal.enter("/export notes.html");
    await terminal.shows("not available here");
    await terminal.enter(world.model.script("Ready.", "Written up.").text);
    await terminal.shows("Ready.");
    await ada.call("runs.stop", { id: terminal.run.id });
    await terminal.exited;
    expect(terminal.screen()).toContain(`${terminal.run.id} stopped.`);
    expect((await ada.ended(terminal.run.id)).reply).toBe("Written up.");
  });

  test("ends an attached run when it restarts, and the terminal says so", async () => {
    const { thread } = await startThread("pi");
    const terminal = await attach(thread, thread);
    await world.server.stop();
    expect(await terminal.exited).toBe(1);
    expect(terminal.screen()).toContain("Lost the server");
    world.server.writeConfig({ ...world.config, limits: { maxTurns: 3 } });
    await world.server.start();
    expect(await ada.ended(terminal.run.id)).toMatchObject({
      status: "stopped",
      error: expect.stringContaining("The server restarted"),
    });
  });

  test("holds an attached run to its limits, and the write-up stays on the screen", async () => {
    const { thread } = await startThread("opencode");
    const terminal = await attach(thread, thread);
    await terminal.enter(world.model.script(busyStep()).text);
    await terminal.exited;
    expect(terminal.screen()).toContain(`${terminal.run.id} stopped.\nWritten up.`);
    expect((await ada.events(terminal.run.id, "note")).at(-1).text).toContain("limit of 3 turns");
  });
});

test("with no terminal or no server, attach says what is missing", async () => {
  expect(await world.server.cli(["attach", "thr_1"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("needs a terminal"),
  });
  const env = { PATH: process.env.PATH, HOME: scratchFolder("person") };
  const terminal = openTerminal([process.execPath, world.server.program, "attach", "thr_1"], { env });
  expect(await terminal.exited).toBe(1);
  expect(terminal.screen()).toContain("No Switchboard server is running");
});
