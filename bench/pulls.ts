import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { deliver, startGitHub } from "#e2e/support/github.ts";
import { until } from "#e2e/support/server.ts";
import { startWorld } from "#e2e/support/world.ts";
import { manyRuns, seed } from "./dashboard.ts";
import { timeInterfaces } from "./interfaces.ts";
import { scaled } from "./options.ts";
import { type Benchmark, timeOnce } from "./report.ts";

const POLL_SECONDS = 10;
const POLLS = 2;
/** GitHub sends about 15 KB for a pull request, most of it addresses. */
const LINKS = Array.from(
  { length: 230 },
  (_, index) => `https://api.github.com/repos/acme/api/resource-${index}{/number}`,
);

/** Starts a server that follows this many pull requests. Each has a branch of its own, and last changed a day ago. */
async function followMany(count: number) {
  const github = await startGitHub();
  const api = github.addRepo("acme/api");
  api.checks.push({ name: "lint", status: "completed", conclusion: "success", output: {} });
  const numbers = Array.from({ length: count }, (_, index) => index + 1);
  const commitOf = (number: number) =>
    `commit refs/heads/change-${number}\ncommitter A <a@example.test> 0 +0000\ndata 0\nfrom refs/heads/main^0\nM 644 inline ${number}.txt\ndata 0\n`;
  execFileSync("git", ["fast-import", "--quiet"], { cwd: api.folder, input: numbers.map(commitOf).join("\n") });
  const yesterday = new Date(Date.now() - 86_400_000).toISOString();
  const fields = { title: "A change", body: "", base: "main", created_at: yesterday, updated_at: yesterday, LINKS };
  const heads = numbers.map((number) => api.addPull({ ...fields, head: `change-${number}` }).head.sha);

  const world = await startWorld({
    env: github.env,
    config: { github: { pollSeconds: POLL_SECONDS }, repos: { api: { url: api.url } } },
  });
  const { run } = await world.play({}, "Done.");
  await seed(
    world.server,
    ...manyRuns(run.id, count * 5),
    `INSERT INTO pull_requests (repo, number, "threadId", "runId", url, title, branch, base, head, "headAt", "followedSince", "dueAt")
      SELECT 'api', n, 'thr_${count * 5}_' || n, 'run_0${count * 5}_' || n * 5, '${api.web}/pull/' || n, 'A change',
        'change-' || n, 'main', head, '${yesterday}', '${yesterday}', now()
      FROM unnest('{${heads}}'::text[]) WITH ORDINALITY AS heads(head, n)`,
  );
  return { ...world, github, api };
}

async function measure(count: number): Promise<Record<string, number>> {
  const { server, github, api, stop } = await followMany(count);
  const reads = () => github.requests.flatMap(({ line }) => /\/pulls\/(\d+)$/.exec(line)?.[1] ?? []);
  const pass = timeOnce(() => until(() => new Set(reads()).size === count, 600_000));
  // The first to be read changes while the rest are still being read.
  const number = await until(() => reads()[1] && reads()[0]);
  const [change] = await timeOnce(async () => {
    const repository = { id: api.id, full_name: api.name };
    await deliver(server, "pull_request", { action: "edited", repository, pull_request: api.pulls[number - 1] });
    await until(() => reads().filter((read) => read === number).length > 1, 600_000);
  });
  const times = {
    "Reading every pull request, as after a start": (await pass)[0],
    "From a webhook during that to its pull request being read": change,
    ...(await timeInterfaces(server, { line: "pulls list", page: "/pulls", shows: "A change" })),
  };

  await sleep(POLL_SECONDS * 1000);
  const before = { requests: github.requests.length, notModified: github.notModified };
  await sleep(POLLS * POLL_SECONDS * 1000);
  const requests = github.requests.length - before.requests;
  const counted = Math.max(0, requests - (github.notModified - before.notModified));
  await stop();
  github.close();
  return { ...times, "Requests for each poll": requests / POLLS, "Requests that use the rate limit": counted / POLLS };
}

export const pulls: Benchmark = async function* () {
  const [few, many] = [scaled(100), scaled(1000)];
  const [peer, ours] = [await measure(few), await measure(many)];
  for (const name of Object.keys(ours))
    yield {
      measure: `${name}, ${many.toLocaleString("en")} followed`,
      unit: name.startsWith("Requests") ? "requests" : "ms",
      ours: ours[name],
      peer: peer[name],
      peerName: String(few),
    };
};
