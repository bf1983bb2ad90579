// Kills servers and hosts at random while runs are going. CONTRIBUTING.md has the command for the long form.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "#e2e/support/cluster.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { ofType, userMessagesIn } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { HARNESSES } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";

const RUNS = Number(process.env.FAULT_RUNS ?? 12);
const SEED = Number(process.env.FAULT_SEED ?? 1);
const AT_ONCE = 6;
const WITHIN_MS = 180_000 + RUNS * 10_000;

const draws = await fc.sample(fc.noBias(fc.nat(999_999)), { seed: SEED, numRuns: RUNS * 20 });
const below = (count) => draws.pop() % count;

let cluster;
/** Each call that ran, as counted outside every sandbox and node. */
const ran = [];
const counter = createServer((request, response) => response.end(`${ran.push(request.url)}`));

beforeAll(async () => {
  await once(counter.listen(0, "127.0.0.1"), "listening");
  cluster = await startCluster({ egress: { allow: [`127.0.0.1:${counter.address().port}`] } });
});
afterAll(async () => {
  counter.close();
  await cluster?.stop();
});

function threeCalls(request) {
  if (resultsIn(request).length >= 3) return { text: "Done.", pauseMs: 10 };
  const url = `http://127.0.0.1:${counter.address().port}/${randomUUID()}`;
  return { ...bash(`curl -fsS --noproxy '' ${url}; sleep 0.2`), pauseMs: 10 };
}

/** Through whichever node answers. A request whose answer was lost may have been accepted, so each try has its own mark. */
function send(thread, input, text) {
  return until(async () => {
    const mark = `<${randomUUID()}>`;
    const { admin } = cluster.nodes[Math.round(Math.random())];
    return admin.call("ask", { ...input, thread, text: `${text} ${mark}` }).then(
      () => mark,
      () => undefined,
    );
  }, WITHIN_MS);
}

async function converse({ thread, channel, followUpAfterMs }) {
  const { text, requests } = cluster.model.script(threeCalls);
  const marks = [await send(thread, { channel, repo: "app" }, text)];
  if (followUpAfterMs)
    marks.push(await sleep(followUpAfterMs).then(() => send(thread, { channel, repo: "app" }, text)));
  const live = `SELECT 1 FROM runs WHERE "threadId" = $1 AND "endedAt" IS NULL`;
  await until(async () => (await sleep(400, true)) && (await cluster.sql(live, [thread])).length === 0, WITHIN_MS);
  return { marks, requests };
}

const kills = { server: 0, host: 0 };

/** The first two are one of each, so that the short form has both. */
async function strike(choice) {
  const running = `SELECT id, facts, node FROM runs WHERE status = 'running' AND facts IS NOT NULL ORDER BY id`;
  const runs = await cluster.sql(running);
  const run = runs[choice % runs.length];
  if (!run) return;
  const [node] = await cluster.nodesOf(run.id);
  if (kills.host > 0 && (kills.server === 0 || choice % 3 === 0)) {
    await node.stop("SIGKILL");
    kills.server++;
    await node.start();
  } else if (descendsFrom(run.facts.pid, node.pid)) {
    process.kill(run.facts.pid, "SIGKILL");
    kills.host++;
  }
}

/** A dead host's pid may belong to a stranger by now. */
function descendsFrom(pid, ancestor) {
  try {
    const parent = Number(/PPid:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
    return parent === ancestor || descendsFrom(parent, ancestor);
  } catch {
    return false;
  }
}

test(`${RUNS} runs on two nodes all end, lose no message and repeat no call, with seed ${SEED}`, {
  timeout: WITHIN_MS,
}, async () => {
  const plans = Array.from({ length: RUNS }, (_, n) => ({
    thread: `fault-${n}`,
    channel: HARNESSES[below(2)],
    followUpAfterMs: below(2) * (1 + below(2000)),
    strike: n % 4 === 1 && { afterMs: below(800), choice: below(999_999) },
  })).values();
  const threads = [];
  let striking = Promise.resolve();
  await Promise.all(
    Array.from({ length: AT_ONCE }, async () => {
      for (const plan of plans) {
        const { afterMs, choice } = plan.strike;
        const isBusy = async () =>
          (await cluster.sql("SELECT 1 FROM runs WHERE status = 'running' AND facts IS NOT NULL")).length > 0;
        if (plan.strike)
          striking = striking
            .then(() => until(async () => threads.length === RUNS || isBusy(), WITHIN_MS))
            .then(() => sleep(afterMs))
            .then(() => strike(choice));
        threads.push(await converse(plan));
      }
    }),
  );
  await striking;

  const runs = await cluster.sql("SELECT id, status, error, attempt FROM runs");
  const resumed = runs.filter(({ attempt }) => attempt > 1).length;
  console.log(
    `${runs.length} runs, ${resumed} resumed, ${ran.length} calls, ${kills.server} servers and ${kills.host} hosts killed`,
  );
  expect(resumed).toBeGreaterThan(0);
  expect(runs.filter(({ status }) => status !== "succeeded")).toEqual([]);
  for (const { marks, requests } of threads) {
    const heard = userMessagesIn(requests.at(-1))
      .join()
      .match(/<[\w-]{36}>/g);
    expect(heard.filter((mark) => marks.includes(mark))).toEqual(marks);
  }
  expect(ran.length).toBeGreaterThan(RUNS);
  expect(ran).toEqual([...new Set(ran)]);
  for (const { id } of runs) {
    const events = await cluster.admin.events(id);
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
    expect(ofType(events, "tool_result")).toHaveLength(ofType(events, "tool_call").length);
  }
});
