import { once } from "node:events";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { bash, call, edit } from "#features/demo/scripted/script.ts";
import { openEditor } from "../support/editor.ts";
import { scratchFolder } from "../support/files.ts";
import { resultsIn } from "../support/model.ts";
import { heldStep } from "../support/runs.ts";
import { until } from "../support/server.ts";
import { startWorld } from "../support/world.ts";

let world;
let editor;
let remote;

beforeAll(async () => {
  world = await startWorld({ config: { permission: { bash: { "echo held*": "ask", "echo apply*": "escalate" } } } });
  editor = await openEditor(world);
});
afterAll(async () => {
  for (const one of [editor, remote]) one?.child.kill();
  await world?.stop();
});

test("text streams once, and calls show with their results, in the editor's own project", async () => {
  const answer = "A sentence that takes\u2028a while to arrive. ".repeat(8).trim();
  const script = world.model.script(
    edit("src/sum.js", "a - b", "a + b", "Fixing."),
    bash("git push origin HEAD:main"),
    {
      text: answer,
      pauseMs: 60,
    },
    "I left it unpushed.",
  );
  const session = await editor.start(`${world.repo}/src`);
  const resource = { uri: `file://${world.repo}/src/sum.js`, text: "unsaved words" };
  expect(await session.prompt(script.text, { type: "resource", resource })).toEqual({ stopReason: "end_turn" });

  const [text, result] = session.text().split("\n\n```");
  expect(text).toBe(`Fixing.${answer}\n\nI left it unpushed.`);
  expect(result).toContain("0 commits pushed, 1 file not committed.");
  expect(session.of("tool_call")).toMatchObject([{ title: "edit src/sum.js", kind: "edit" }, { kind: "execute" }]);
  const [edited, pushed] = session.of("tool_call_update");
  expect(edited).toMatchObject({ toolCallId: session.of("tool_call")[0].toolCallId, status: "completed" });
  expect(edited.content[0].content.text).toContain("+export const sum = (a, b) => a + b;");
  expect(pushed.status).toBe("failed");
  const [run] = await session.runs();
  expect(run).toMatchObject({ agent: "coding", repo: world.repo });
  expect(run.request).toContain("src/sum.js, as the editor has it:\n```\nunsaved words");
});

test("text shows before its step ends, and cancel stops the run", async () => {
  const session = await editor.start(scratchFolder());
  const turn = session.prompt(world.model.script({ text: "On and on. ".repeat(10_000), pauseMs: 100 }).text);
  await until(() => session.text().startsWith("On and on."));
  await session.cancel();
  expect(await turn).toEqual({ stopReason: "cancelled" });
  expect(await session.runs()).toMatchObject([{ status: "stopped", agent: "general" }]);
});

test("a held call is a permission request, and the mode decides whether it is held", async () => {
  const session = await editor.start();
  expect(session.modes.availableModes.map(({ id }) => id)).toEqual([
    "plan",
    "default",
    "accept-edits",
    "auto",
    "bypass",
  ]);
  const turn = session.prompt(
    world.model.script(bash("echo held 1"), bash("echo held 2"), bash("echo held 3"), "Done.").text,
  );
  (await editor.question()).answer("reject_once");
  const second = await editor.question();
  expect(second.toolCall.title).toBe("bash echo held 2");
  second.answer("allow_once");
  const third = await editor.question();
  await session.setMode("auto");
  third.answer("allow_once");
  await turn;
  await session.prompt(world.model.script(bash("echo held 4"), "Again.").text);

  const outcomes = session.of("tool_call_update").filter(({ content }) => content);
  expect(outcomes.map(({ status }) => status)).toEqual(["failed", "completed", "completed", "completed"]);
  expect((await session.runs()).map(({ mode }) => mode)).toEqual(["auto", "auto"]);
  await expect(session.setMode("reckless")).rejects.toThrow("expected one of");
});

test("an escalated call is shown as waiting, and is not the editor's to allow", async () => {
  const lead = await world.server.addUser("approver", { admin: true });
  const session = await editor.start();
  await session.setMode("auto");
  const turn = session.prompt(world.model.script(bash("echo apply"), "Applied.").text);
  const [, id] = await until(() => /second person allows it.*approvals approve (\w+)/.exec(session.text()));
  expect(editor.questions).toEqual([]);
  await lead.call("approvals.approve", { id });
  expect(await turn).toEqual({ stopReason: "end_turn" });
  expect(session.text()).toContain("Applied.");
});

test("a mode that is lowered elsewhere stays lowered for the editor's next prompt", async () => {
  const session = await editor.start();
  await session.setMode("auto");
  async function lower() {
    const [{ id }] = await session.runs();
    await world.admin.call("runs.mode", { id, mode: "default" });
    return { text: "Lowered." };
  }
  await session.prompt(world.model.script(lower).text);
  await session.prompt(world.model.script("Again.").text);
  expect((await session.runs()).map(({ mode }) => mode)).toEqual(["default", "default"]);
});

test.each([
  ["by someone else holds for that run alone", () => world.server.addUser("lead", { admin: true }), "default"],
  ["by the requester stays with the thread", () => world.admin, "auto"],
])("a mode that is raised elsewhere %s, and the editor is told", async (_, getUser, nextMode) => {
  const user = await getUser();
  const session = await editor.start();
  async function raise() {
    const [{ id }] = await session.runs();
    await user.call("runs.mode", { id, mode: "auto" });
    return { text: "Raised." };
  }
  await session.prompt(world.model.script(raise).text);
  await session.prompt(world.model.script("Again.").text);
  expect((await session.runs()).map(({ mode }) => mode)).toEqual([nextMode, "auto"]);
  expect(session.of("current_mode_update").map(({ currentModeId }) => currentModeId)).toEqual(["auto", nextMode]);
});

test("a child run's calls show as they end, and one that is held is a permission request", async () => {
  const session = await editor.start();
  const child = world.model.script(bash("echo held below"), bash("echo held back"), bash("echo free"), "Looked.");
  const start = call("start_run", { agent: "explore", text: child.text });
  const follow = (request) => call("follow_run", { id: /run_\w+/.exec(resultsIn(request)[0])[0] });
  const turn = session.prompt(world.model.script(start, follow, "Done.").text);
  const question = await editor.question();
  expect(question.toolCall.title).toBe("explore: bash echo held below");
  question.answer("allow_once");
  (await editor.question()).answer("reject_once");
  expect(await turn).toEqual({ stopReason: "end_turn" });

  const lastOf = ({ toolCallId }) => session.of("tool_call_update").findLast((one) => one.toolCallId === toolCallId);
  const outcomes = session
    .of("tool_call")
    .filter(({ title }) => title.startsWith("explore: "))
    .map(lastOf);
  expect(outcomes.map(({ status }) => status)).toEqual(["completed", "failed", "completed"]);
  expect(outcomes[0].content[0].content.text).toContain("held below");
});

test("a prompt that comes too late for the live run is followed into the next", async () => {
  const session = await editor.start(scratchFolder());
  const thinking = heldStep("So far.");
  const first = session.prompt(world.model.script(thinking.step).text);
  await thinking.reached;
  const [{ id }] = await session.runs();
  await world.admin.call("runs.stop", { id });
  const { text } = world.model.script("The late answer.");
  const late = session.prompt(text);
  await until(async () => (await world.admin.events(id, "message")).some((message) => message.text === text));
  thinking.open();

  expect([await first, await late]).toEqual([{ stopReason: "cancelled" }, { stopReason: "end_turn" }]);
  expect(session.text().match(/The late answer/g)).toHaveLength(1);
  expect(session.of("user_message_chunk")).toEqual([]);
  expect(await session.runs()).toMatchObject([{ status: "succeeded" }, { status: "stopped" }]);
});

test("MCP refuses another site's page, and JSON that is nested too deep", async () => {
  const ping = { jsonrpc: "2.0", id: 1, method: "tools/list" };
  const statusOf = async (message, more) => {
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream", ...more };
    return (await world.admin.request("/api/mcp", { method: "POST", headers, body: JSON.stringify(message) })).status;
  };
  expect(await statusOf(ping)).toBe(200);
  expect(await statusOf(ping, { origin: world.server.url })).toBe(200);
  expect(await statusOf(ping, { origin: "https://elsewhere.test" })).toBe(403);
  expect(await statusOf({ ...ping, params: JSON.parse("[".repeat(40) + "]".repeat(40)) })).toBe(413);
});

test("commands answer, and errors name their cause", async () => {
  const session = await editor.start(scratchFolder());
  await session.prompt("config show");
  expect(session.text()).toContain("Effective harness");
  await expect(session.prompt("agent:nobody hello")).rejects.toThrow("nobody is not an agent");
  const refusal = world.model.script({ error: { status: 400, message: "no such model" } });
  await expect(session.prompt(refusal.text)).rejects.toThrow("no such model");
  await expect(editor.load("thr_unknown")).rejects.toThrow("There is no thread");
});

test("a session that has no run yet can be loaded by another process, and keeps its mode and repo", async () => {
  const session = await editor.start();
  await session.setMode("accept-edits");
  const other = await openEditor(world);
  onTestFinished(() => void other.child.kill());
  const loaded = await other.load(session.id);
  expect(loaded.modes.currentModeId).toBe("accept-edits");
  await loaded.prompt(world.model.script("Hello.").text);
  expect(await session.runs()).toMatchObject([{ agent: "coding", mode: "accept-edits", reply: "Hello." }]);
});

test("a turn outlasts a restart, and a new editor loads the thread and its waiting call", async () => {
  const session = await editor.start();
  const first = world.model.script(bash("echo held once"), "First answer.");
  const turn = session.prompt(first.text);
  const question = await editor.question();
  await world.server.stop();
  await expect(editor.start()).rejects.toThrow(/Start one with `\S*switchboard start`/);
  await world.server.start();
  question.answer("allow_once");
  expect(await turn).toEqual({ stopReason: "end_turn" });

  const second = world.model.script(bash("echo held twice"), "Second answer.");
  session.prompt(second.text).catch(() => {});
  await editor.question();
  editor.child.stdin.end();
  expect(await once(editor.child, "exit")).toEqual([0, null]);

  const { token } = await world.admin.call("tokens.create");
  remote = await openEditor(world, { env: { SWITCHBOARD_URL: world.server.url, SWITCHBOARD_TOKEN: token } });
  const loaded = await remote.load(session.id);
  expect(loaded.text("user_message_chunk")).toBe(first.text + second.text);
  expect(loaded.text()).toContain("First answer.");
  const waiting = await remote.question();
  expect([waiting.toolCall.title, remote.questions]).toEqual(["bash echo held twice", []]);

  const third = world.model.script("Third answer.");
  const steered = loaded.prompt(third.text);
  await until(async () => (await world.admin.events((await loaded.runs())[0].id, "message")).length === 2);
  waiting.answer("allow_once");
  await steered;
  expect(loaded.text().match(/Third answer/g)).toHaveLength(1);
  expect(JSON.stringify(third.requests[0].messages)).toContain("First answer.");
});

test("with no server it says what to do", async () => {
  const { code, stdout, stderr } = await world.server.cli(["acp"], { env: { SWITCHBOARD_HOME: scratchFolder() } });
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toContain("switchboard start");
});
