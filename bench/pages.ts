import { chromium } from "@playwright/test";
import { signIn } from "#e2e/support/browser.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { provide } from "../bin/setup/programs.js";
import { copyRun, manyRuns, seed, timeToOpen } from "./dashboard.ts";
import { type Benchmark, median, percentile } from "./report.ts";

const CALLS = 100;
const COPIES = 20;

/** Returns SQL that makes a long run by repeating a run's steps with new ids and later times. */
const longRun = (id: string, copies: number): string[] => [
  copyRun(
    id,
    1,
    `'id', 'run_long', 'lastSeq', "lastSeq" * ${copies}, 'endedAt', "createdAt" + ("endedAt" - "createdAt") * ${copies}`,
  ),
  `INSERT INTO events ("runId", seq, type, at, data)
    SELECT 'run_long', seq + n * "lastSeq", type, at + ("endedAt" - "createdAt") * n,
      CASE WHEN data ? 'step' THEN data || jsonb_build_object('step', n || (data->>'step')) ELSE data END
    FROM events JOIN runs ON runs.id = "runId", generate_series(0, ${copies - 1}) AS n WHERE "runId" = '${id}'`,
];

/** Runs in the browser, and records when each tool call's card first appears. */
function watchCards(): void {
  const shown: Record<string, number> = {};
  new MutationObserver(() => {
    for (const { id } of document.querySelectorAll("article")) shown[id] ??= Date.now();
  }).observe(document.body, { childList: true, subtree: true });
  Object.assign(window, { shown });
}

export const pages: Benchmark = async function* () {
  const world = await startWorld();
  const { server, admin } = world;
  const browser = await chromium.launch({ executablePath: provide("chromium") });
  const page = await browser.newPage();
  await signIn(page, server);

  const watching = Promise.withResolvers<void>();
  const calls = Array.from({ length: CALLS }, (_, index) =>
    bash(`sleep 0.1; seq ${index} ${index + 9}`, `This is step ${index}.`),
  );
  const { text } = world.model.script(() => watching.promise.then(() => calls[0]), ...calls.slice(1), "Done.");
  const run = await admin.call("ask", { text, repo: "app" });
  const connected = page.waitForResponse(/\/stream/);
  await page.goto(run.url);
  await connected;
  await page.evaluate(watchCards);
  watching.resolve();
  await page.getByText("Finished").waitFor({ timeout: 300_000 });
  const shown = await page.evaluate("shown");
  const delays = (await admin.events(run.id, "tool_call")).map(({ seq, at }) => shown[`step-${seq}`] - Date.parse(at));
  for (const [name, ours] of [
    ["median", median(delays)],
    ["95th percentile", percentile(delays, 0.95)],
  ] as const)
    yield {
      measure: `From a call's event to its card in the browser, ${name}`,
      unit: "ms",
      ours,
      peer: 100,
      peerName: "Target",
    };

  await page.goto("about:blank");
  await seed(server, ...longRun(run.id, COPIES), ...manyRuns(run.id, 998));
  const [long = 0, short = 0, few = 0, rareInFew = 0] = await timeToOpen(page, [
    `${server.url}/runs/run_long`,
    run.url,
    `${server.url}/runs`,
    `${server.url}/runs?text=walrus`,
  ]);
  yield { measure: "Opening a run of 2,000 calls", unit: "ms", ours: long, peer: short, peerName: "100 calls" };

  await page.goto("about:blank");
  await seed(server, ...manyRuns(run.id, 99_000));
  const [many = 0, rare = 0] = await timeToOpen(page, [`${server.url}/runs`, `${server.url}/runs?text=walrus`]);
  yield { measure: "Opening /runs with 100,000 runs", unit: "ms", ours: many, peer: few, peerName: "1,000 runs" };
  yield { measure: "Searching them for a rare word", unit: "ms", ours: rare, peer: rareInFew, peerName: "1,000 runs" };

  await browser.close();
  await world.stop();
  yield* runPage();
};

/** Opens the page of a run of 300 steps that each print 10 KB, beside that of a run of 10 such steps. */
const runPage: Benchmark = async function* () {
  const world = await startWorld();
  const { server } = world;
  const steps = Array.from({ length: 10 }, (_, index) =>
    bash(`head -c 7500 /dev/urandom | base64`, `This is step ${index}.`),
  );
  const { run } = await world.play({ repo: "app" }, ...steps, "Done.");
  await seed(server, ...longRun(run.id, 30));
  const browser = await chromium.launch({ executablePath: provide("chromium") });
  const page = await browser.newPage();
  await signIn(page, server);

  const urls = [`${server.url}/runs/run_long`, run.url];
  const [long = 0, short = 0] = await timeToOpen(page, urls);
  const [size = 0, shortSize = 0] = await Promise.all(
    urls.map(async (url) => (await (await page.request.get(url)).body()).length / 1000),
  );
  const measure = "a run of 300 steps with 10 KB outputs";
  yield { measure: `Opening ${measure}`, unit: "ms", ours: long, peer: short, peerName: "10 steps" };
  yield {
    measure: `The HTML of ${measure}, uncompressed`,
    unit: "KB",
    ours: size,
    peer: shortSize,
    peerName: "10 steps",
  };

  await browser.close();
  await world.stop();
};
