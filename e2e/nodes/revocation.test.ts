import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "#e2e/support/cluster.ts";
import { createRepo, ROOT } from "#e2e/support/files.ts";
import { heldStep, startScript } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { connectMcp, submitForm } from "#e2e/support/surfaces.ts";

let cluster;
/** Access is taken away on one node, while the streams are open on the other. */
let here, there;

beforeAll(async () => {
  cluster = await startCluster({
    groups: { finance: ["grouped"] },
    repos: { payroll: { url: createRepo(), access: { read: ["group:finance"] } } },
  });
  [here, there] = cluster.nodes;
});
afterAll(() => cluster?.stop());

/** Reads a response to its end, and returns what came. A stream that is cut off counts as ended. */
async function drain(response) {
  expect(response.status).toBe(200);
  let text = "";
  try {
    for await (const chunk of response.body) text += Buffer.from(chunk);
  } catch {}
  return text;
}

/** Starts a run whose model does not answer until the test lets it, so only the loss of access can end a stream. */
async function startHeld(person, input) {
  const held = heldStep("The secret.");
  const run = await startScript(cluster, person, input, held.step);
  await held.reached;
  return { ...run, release: held.open };
}

async function openStreams(person, { id }) {
  const responses = [await person.request(`/api/runs/${id}/stream`), await person.post("acp", { follow: id })];
  return responses.map(drain);
}

async function expectCutOff(streams, run) {
  const texts = await Promise.all(streams);
  run.release();
  for (const text of texts) expect(text).not.toContain("The secret.");
}

const onOtherNode = async (name, options) => there.as((await here.addUser(name, options)).token);

async function revokeTokenOf(user) {
  const [{ id }] = (await here.admin.call("tokens.list", { user })).tokens;
  await here.admin.call("tokens.revoke", { id });
}

test("disabling a person ends their streams on another node, and nobody else's", async () => {
  const [person, other] = [await onOtherNode("leaver"), await onOtherNode("stayer")];
  const run = await startHeld(here.admin, { channel: "pi" });
  const streams = [...(await openStreams(person, run)), drain(await person.request("/api/dashboard/pulse"))];
  const others = await openStreams(other, run);
  await here.admin.call("users.disable", { name: "leaver" });
  await expectCutOff(streams, run);
  for (const text of await Promise.all(others)) expect(text).toContain("The secret.");
});

test("taking admin away ends the streams of runs that only an admin could see", async () => {
  const person = await onOtherNode("former", { admin: true });
  const run = await startHeld(here.admin, {});
  const streams = await openStreams(person, run);
  await here.admin.call("users.revoke", { name: "former", grants: ["admin"] });
  await expectCutOff(streams, run);
});

test("signing out ends that browser's streams", async () => {
  const { link } = await here.admin.call("users.add", { name: "browser" });
  const signedIn = await submitForm(here.as("none"), link.slice(here.url.length), () => true, {});
  const cookie = signedIn.headers.getSetCookie()[0].split(";")[0];
  const run = await startHeld(here.admin, { channel: "pi" });
  const open = (path) => fetch(there.url + path, { headers: { cookie } });
  const streams = [await open(`/api/runs/${run.id}/stream`), await open("/api/dashboard/pulse")].map(drain);
  await fetch(`${here.url}/api/auth/signout`, {
    method: "POST",
    redirect: "manual",
    headers: { cookie, origin: here.url },
  });
  await expectCutOff(streams, run);
});

test("revoking a token ends the HTTP, CLI and MCP calls that wait with it, and leaves their runs going", async () => {
  const person = await onOtherNode("waiter");
  const held = heldStep("The secret.");
  const { text, requests } = cluster.model.script(held.step);
  const mcp = await connectMcp(there, person.token);
  const calls = [
    person.ask({ text }).catch((error) => error.message),
    there.cli(["ask", text], { env: { SWITCHBOARD_URL: there.url, SWITCHBOARD_TOKEN: person.token } }),
    mcp.callTool({ name: "ask", arguments: { text, wait: true } }),
  ];
  await until(() => requests.length === 3);
  await revokeTokenOf("waiter");
  for (const result of await Promise.all(calls)) expect(JSON.stringify(result)).toContain("no longer valid");
  await mcp.close();
  held.open();
  for (const { id } of (await here.admin.call("runs.list", { person: "waiter" })).runs)
    expect((await here.admin.ended(id)).status).toBe("succeeded");
});

test("revoking a token ends the terminal that attached with it", async () => {
  const person = await onOtherNode("attached");
  const first = await person.ask({ text: cluster.model.script("Hello.").text });
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const { run, ticket } = await person.call("attach", { target: first.id, version });
  const joined = await until(async () => {
    const response = await there.as(ticket).post("attach/join", { pid: 1 });
    return response.status !== 202 && response;
  });
  const stream = drain(joined);
  await revokeTokenOf("attached");
  await stream;
  await here.admin.ended(run.id);
});

test("leaving a group ends the streams of its repo's runs, and stops the person's own", async () => {
  const person = await onOtherNode("grouped");
  const inPayroll = { repo: "payroll", agent: "explore", channel: "pi" };
  const [run, own] = [await startHeld(here.admin, inPayroll), await startHeld(person, inPayroll)];
  const streams = await openStreams(person, run);
  for (const node of cluster.nodes) node.writeConfig({ ...cluster.config, groups: { finance: [] } });
  await here.admin.call("config.reload");
  await expectCutOff(streams, run);
  expect((await here.admin.ended(own.id)).status).toBe("stopped");
  expect(await here.admin.events(own.id, "stop_requested")).toHaveLength(1);
  own.release();
});
