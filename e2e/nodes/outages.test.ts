import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "#e2e/support/cluster.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { heldStep, ofType, startScript, waitForEvent } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { HARNESSES } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";

// The longest outage must outlast the 10 seconds after which a silent node loses its runs.
const OUTAGES = (process.env.OUTAGE_SECONDS ?? "0.4,11").split(",").map(Number);
const INSTALL = bash("mkdir node_modules; echo installed > node_modules/left-pad");

let cluster;

beforeAll(async () => {
  cluster = await startCluster({ limits: { maxLiveRuns: 3 } });
});
afterAll(() => cluster?.stop());

test("restarts of the database lose no edit, interrupt no call and repeat none", { timeout: 300_000 }, async () => {
  let isOver = false;
  async function startAppending(channel) {
    const lines = [];
    function step(request) {
      if (resultsIn(request).at(-1).includes("END")) return { text: "Done." };
      if (isOver) return bash("cat node_modules/left-pad lines; echo END");
      lines.push(lines.length);
      return bash(`echo ${lines.at(-1)} >> lines; sleep 0.6`);
    }
    const run = await startScript(cluster, cluster.admin, { channel, repo: "app" }, INSTALL, ...Array(500).fill(step));
    return { ...run, lines };
  }
  const runs = await Promise.all([...HARNESSES, ...HARNESSES, ...HARNESSES].map(startAppending));

  for (const seconds of OUTAGES) {
    const before = runs.map(({ lines }) => lines.length);
    await until(() => runs.every(({ lines }, index) => lines.length > before[index] + 2));
    await cluster.postgres.shutDown();
    await sleep(seconds * 1000);
    await cluster.postgres.start();
  }
  // The runs go on until the queue has looked for silent nodes again.
  const [{ now }] = await until(() => cluster.sql("SELECT now()"));
  const looked = "SELECT 1 FROM pgboss.queue WHERE name = 'runs' AND monitor_on > $1";
  await until(async () => (await cluster.sql(looked, [now])).length > 0);
  isOver = true;

  for (const { id, lines, requests } of runs) {
    expect(await cluster.admin.ended(id)).toMatchObject({ status: "succeeded", reply: "Done." });
    expect(resultsIn(requests.at(-1)).at(-1).trim().split("\n")).toEqual(["installed", ...lines.map(String), "END"]);
    const events = await cluster.admin.events(id);
    const counts = ["started", "tool_call", "tool_result", "note"].map((type) => ofType(events, type).length);
    expect(counts).toEqual([1, lines.length + 2, lines.length + 2, 0]);
  }
});

test.each(HARNESSES)("on %s, a follow-up runs on the node that has the thread's files", async (channel) => {
  const { run } = await cluster.play({ channel, repo: "app" }, INSTALL, "Done.");
  const [owner, other] = await cluster.nodesOf(run.id);
  for (const { admin } of [other, owner, other]) {
    const { text, requests } = cluster.model.script(bash("cat node_modules/left-pad"), "Done.");
    await admin.ask({ thread: run.thread, text });
    expect(resultsIn(requests.at(-1)).at(-1).trim()).toBe("installed");
  }
});

test("a follow-up moves to another node when the one that has its files is full, or has died", async () => {
  const { run } = await cluster.play({ repo: "app" }, bash("echo draft > draft"), "Done.");
  const [owner, other] = await cluster.nodesOf(run.id);
  async function followUpOn(node) {
    const { text, requests } = cluster.model.script(bash("cat draft"), "Done.");
    const { id } = await node.admin.ask({ thread: run.thread, text });
    expect(resultsIn(requests.at(-1)).at(-1).trim()).toBe("draft");
    expect((await cluster.nodesOf(id))[0].url).toBe(node.url);
  }

  const held = heldStep("Done.");
  const fillers = [];
  process.kill(other.pid, "SIGSTOP");
  try {
    for (let count = 0; count < 3; count++) fillers.push(await startScript(cluster, owner.admin, {}, held.step));
    for (const { id } of fillers) await waitForEvent(owner.admin, id, "started");
  } finally {
    process.kill(other.pid, "SIGCONT");
  }
  await followUpOn(other);
  held.open();
  for (const { id } of fillers) await owner.admin.ended(id);

  await other.stop("SIGKILL");
  await followUpOn(owner);
});
