// Implements `npm run bench -- [name…] [--harness pi] [--rounds 1] [--scale 0.1]`.
// Each row times Switchboard and a baseline on the same scripted model.
import { spawnSync } from "node:child_process";
import { cpus } from "node:os";
import makeScratch from "#e2e/support/template.ts";
import { attach } from "./attach.ts";
import { backup } from "./backup.ts";
import { changes } from "./changes.ts";
import { cli } from "./cli.ts";
import { compare } from "./compare.ts";
import { editor } from "./editor.ts";
import { everyPage } from "./every-page.ts";
import { gate } from "./gate.ts";
import { githubReview } from "./github.ts";
import { history } from "./history.ts";
import { idle } from "./idle.ts";
import { images } from "./images.ts";
import { largeRepo } from "./large-repo.ts";
import { load, longRuns, nodes } from "./load.ts";
import { longContext } from "./long-context.ts";
import { longRun } from "./long-run.ts";
import { memory } from "./memory.ts";
import { names as asked } from "./options.ts";
import { pages } from "./pages.ts";
import { plugins } from "./plugins.ts";
import { preview } from "./preview.ts";
import { treeOf } from "./processes.ts";
import { proxy } from "./proxy.ts";
import { pulls } from "./pulls.ts";
import { realWork } from "./real-work.ts";
import { recallAtScale } from "./recall.ts";
import { type Benchmark, formatRow } from "./report.ts";
import { ship } from "./ship.ts";
import { slackBot } from "./slack.ts";
import { soak } from "./soak.ts";
import { startAndStep } from "./start-and-step.ts";
import { team } from "./team.ts";
import { waiting } from "./waiting.ts";

const USUAL = {
  "real-work": realWork,
  "long-context": longContext,
  images,
  "start-and-step": startAndStep,
  cli,
  gate,
  memory,
  proxy,
  "long-run": longRun,
};
/** These take from half a minute to many minutes, so they run only when named. */
const SLOW = {
  idle,
  "large-repo": largeRepo,
  history,
  changes,
  preview,
  pulls,
  team,
  load,
  "long-runs": longRuns,
  pages,
  "every-page": everyPage,
  slack: slackBot,
  github: githubReview,
  ship,
  compare,
  plugins,
  editor,
  attach,
  backup,
  recall: recallAtScale,
  nodes,
  soak,
  waiting,
};
const ALL: Record<string, Benchmark> = { ...USUAL, ...SLOW };

const names = asked.length > 0 ? asked : Object.keys(USUAL);
const unknown = names.find((name) => !ALL[name]);
if (unknown) throw new Error(`There is no benchmark ${unknown}. There are: ${Object.keys(ALL).join(", ")}.`);

const removeScratch = makeScratch();
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
console.log("Each figure is a median, with the lowest and highest round in brackets.\n");
console.log("| Measure | Ours | Peer | Ratio |\n|---|---|---|---|");
try {
  for (const name of names) for await (const row of ALL[name]()) console.log(formatRow(row));
} finally {
  // A benchmark that fails leaves its servers running.
  for (const pid of treeOf(process.pid).slice(1).reverse()) spawnSync("kill", ["-9", String(pid)]);
  await removeScratch();
}
process.exit(0);
