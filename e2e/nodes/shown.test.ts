import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "#e2e/support/cluster.ts";
import { createRepo, scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { MODEL_KEY, resultsIn } from "#e2e/support/model.ts";
import { until } from "#e2e/support/server.ts";
import { Slack } from "#e2e/support/slack.ts";
import { visit, WEB_APP } from "#e2e/support/web-app.ts";
import { bash, call } from "#features/demo/scripted/script.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

let cluster, slack, stranger;
const share = (path, caption) => call("share_file", { path, caption });
const pathOf = (url) => url.slice(new URL(url).origin.length);
const asAdmin = (node) => ({ headers: { authorization: `Bearer ${node.token}` } });

/** Returns both nodes, with the one that last had the run first. */
async function nodesOfEndedRun(id) {
  const [{ lastNode }] = await cluster.sql(`SELECT "lastNode" FROM runs WHERE id = $1`, [id]);
  return lastNode === cluster.nodes[0].url ? cluster.nodes : cluster.nodes.toReversed();
}

beforeAll(async () => {
  slack = await new Slack().start("http");
  const config = {
    repos: { web: { url: createRepo(WEB_APP) } },
    channels: { shown: { repo: "app" } },
    permission: { read: { "private/*": "deny" } },
  };
  cluster = await startCluster(config, { ...slack.env, PREVIEW_DOMAIN: "*.Preview.test" });
  slack.serverUrl = cluster.server.url;
  stranger = await cluster.server.addUser("stranger");
});
afterAll(async () => {
  await cluster?.stop();
  slack?.close();
});

test("a shared file is masked, follows the read rules, and needs access to its run", async () => {
  const halves = `${MODEL_KEY.slice(0, 4)}""${MODEL_KEY.slice(4)}`;
  const { run, requests } = await cluster.play(
    { repo: "app", agent: "explore" },
    bash(
      `cd /tmp; echo "key ${halves}" > 'ré port.txt'; printf "\\0${halves}" > a.bin; ln -s /workspace/private/a link`,
    ),
    share("/tmp/ré port.txt", "The log"),
    share("/tmp/a.bin"),
    share("private/a"),
    share("/tmp/link"),
    share("/tmp"),
    "Done.",
  );
  const [, , binary, denied, link, folder] = resultsIn(requests.at(-1));
  expect(binary).toContain("holds a secret");
  expect(denied).toContain("private/*");
  expect(link).toContain("rules do not let this run read");
  expect(folder).toContain("is a folder");
  expect(run.files).toEqual([
    { name: "ré port.txt", mime: "text/plain", size: 13, caption: "The log", url: expect.any(String) },
  ]);

  const path = pathOf(run.files[0].url);
  const response = await cluster.nodes[1].admin.request(path);
  expect(await response.text()).toBe("key [secret]\n");
  expect(response.headers.get("content-security-policy")).toMatch(/^sandbox;/);
  expect((await stranger.request(path)).status).toBe(404);
  expect((await fetch(run.files[0].url)).status).toBe(401);

  await cluster.admin.call("threads.delete", { id: run.thread });
  expect(await cluster.sql(`SELECT id FROM run_files WHERE "runId" = $1`, [run.id])).toEqual([]);
});

test("a shared file is uploaded to its Slack thread, and linked from the reply", async () => {
  const { asker, channel } = slack.room("shown");
  const { text } = cluster.model.script(
    bash("echo passed > /tmp/tests.txt"),
    share("/tmp/tests.txt", "<!here> tests"),
    "Done.",
  );
  const asked = await slack.say(asker, channel, `<@UBOT> in app: ${text}`);
  await slack.shows(asked, "/files/file_");
  expect(await until(() => [...slack.uploads.values()].find(({ title }) => title))).toMatchObject({
    filename: "tests.txt",
    title: "&lt;!here&gt; tests",
    thread_ts: asked.ts,
    body: expect.stringContaining("passed"),
  });
});

test("`ask --attachments` takes a file", async () => {
  const cwd = scratchFolder("attachments");
  writeFiles(cwd, { "shot.png": Buffer.from(PIXEL, "base64"), "notes.txt": "Text" });
  const { text, requests } = cluster.model.script("Seen.");
  const ask = (path) => cluster.server.cli(["ask", "--attachments", path, text], { cwd });
  expect(await ask("shot.png")).toMatchObject({ code: 0, stdout: "Seen.\n" });
  expect(JSON.stringify(requests[0])).toContain(PIXEL);
  expect(await ask(join(cwd, "notes.txt"))).toMatchObject({ code: 2, stderr: expect.stringContaining("not a PNG") });
  expect(await ask("none.png")).toMatchObject({ code: 2, stderr: expect.stringContaining("no such file") });
});

test("a preview's reads share connections to the app, and a request with a body has its own", async () => {
  const { run } = await cluster.play({ repo: "web" }, call("preview", { port: 4100 }), "Done.");
  const [owner] = await nodesOfEndedRun(run.id);
  const admin = asAdmin(await cluster.admin.call("tokens.create", {}));
  const usesAt = async (path, request) =>
    JSON.parse((await visit(owner, run.previews[0].url + path, { ...admin, ...request })).body).uses;

  await expect.poll(() => usesAt("echo")).toBeGreaterThan(1);
  expect(await usesAt("echo", { method: "POST", body: "a" })).toBe(1);
  // This response takes longer than an idle connection is kept.
  expect(await usesAt("slow")).toBeGreaterThan(0);
  // The app drops a connection that it has used before, so this request is sent again.
  expect(await usesAt("fresh")).toBe(1);
});

// This stops a node, so it comes last.
test("a preview outlives its run, is served by any node to those with access, and restarts when its node is lost", async () => {
  const start = "node server.mjs 4200 >/dev/null 2>&1 & until curl -s localhost:4200 >/dev/null; do sleep 0.1; done";
  const preview = (port) => call("preview", { port });
  const { run, requests } = await cluster.play(
    { repo: "web" },
    bash(`sed -i s/Old/New/ index.html; git commit -qam Title; git push -q; ${start}`),
    ...[4100, 4200, 4300, 3128].map(preview),
    "Done.",
  );
  for (const result of resultsIn(requests.at(-1)).slice(3, 5))
    expect(result).toContain("Nothing in the sandbox is listening");
  expect(run.previews.map(({ port }) => port)).toEqual([4100, 4200]);
  const [service, byHand] = run.previews.map(({ url }) => url);
  expect(new URL(service).hostname).toMatch(/^4100-\w+\.preview\.test$/);
  const [owner, other] = await nodesOfEndedRun(run.id);

  // The way that a browser takes: to the dashboard, back with a pass, and on with a cookie.
  const { token } = await cluster.admin.call("tokens.create", {});
  const toDashboard = (await visit(other, `${byHand}echo`)).headers.location;
  const withPass = (await other.as(token).request(pathOf(toDashboard))).headers.get("location");
  const entered = await visit(other, withPass);
  expect(new URL(entered.headers.location).pathname).toBe("/echo");
  const cookie = entered.headers["set-cookie"][0].split(";")[0];
  const echoed = await visit(other, `${byHand}echo`, {
    method: "POST",
    body: "a",
    headers: { cookie: `${cookie}; b=1` },
  });
  expect(echoed.status, echoed.body).toBe(200);
  expect(JSON.parse(echoed.body)).toMatchObject({ body: "a", headers: { host: "localhost:4200", cookie: "b=1" } });
  expect(echoed.headers["set-cookie"]).toEqual(["app=1; Path=/"]);
  expect(echoed.headers["x-accel-redirect"]).toBeUndefined();
  expect((await visit(owner, `${byHand}switch`, { headers: { cookie } })).body).toContain("switched protocols");
  const statusWith = async (headers) => (await visit(owner, byHand, { headers: { cookie, ...headers } })).status;
  expect(await statusWith({ "sec-fetch-site": "same-site", "sec-fetch-mode": "navigate" })).toBe(200);
  expect(await statusWith({ "sec-fetch-site": "same-site", "sec-fetch-mode": "no-cors" })).toBe(403);
  expect(await statusWith({ "service-worker": "script" })).toBe(403);

  expect((await visit(owner, service, { headers: { cookie } })).status).toBe(302);
  expect((await visit(owner, byHand, { method: "POST", headers: { cookie, origin: service } })).status).toBe(403);
  expect((await visit(owner, service, asAdmin(stranger))).status).toBe(404);
  expect((await stranger.request(pathOf(toDashboard))).status).toBe(404);
  expect((await visit(owner, service.replace("4100-", "4300-"), asAdmin({ token }))).status).toBe(404);

  // A pass lasts only as long as the sign-in that it was made from.
  const { id: briefId, token: brief } = await cluster.admin.call("tokens.create", {});
  const briefPass = (await other.as(brief).request(pathOf(toDashboard))).headers.get("location");
  const [briefCookie] = (await visit(owner, briefPass)).headers["set-cookie"][0].split(";");
  expect(await statusWith({ cookie: briefCookie })).toBe(200);
  await cluster.admin.call("tokens.revoke", { id: briefId });
  await expect.poll(() => statusWith({ cookie: briefCookie })).toBe(302);

  await owner.stop();
  expect((await visit(other, service, asAdmin({ token }))).body).toContain("New title");
  expect(
    JSON.parse((await visit(other, `${service}echo`, asAdmin({ token }))).body).headers.authorization,
  ).toBeUndefined();
  expect(await visit(other, byHand, asAdmin({ token }))).toMatchObject({
    status: 502,
    body: expect.stringContaining("port 4200"),
  });

  // The thread's next run takes the workspace from the preview, whose link then shows that run's work.
  const { text } = cluster.model.script(
    bash("sed -i s/New/Newer/ index.html; git commit -qam Again; git push -q"),
    "Done.",
  );
  expect((await other.admin.ask({ thread: run.thread, text })).status).toBe("succeeded");
  expect((await visit(other, service, asAdmin({ token }))).body).toContain("Newer title");
});
