import { chromium } from "@playwright/test";
import { signIn } from "#e2e/support/browser.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { provide } from "../bin/setup/programs.js";
import { open } from "./dashboard.ts";
import { createProject, SETUP } from "./generated-repo.ts";
import { timeInterfaces } from "./interfaces.ts";
import { untilIdle } from "./processes.ts";
import { type Benchmark, compareSizes } from "./report.ts";

const USUAL_FILES = 300;
const CHECK = "test -f node_modules/0/0.js -a -f added/0/0.js";

/** Follows one change from a new thread to its checks, its diff and a fork. It adds a twentieth of the repo's size. */
export const changes: Benchmark = async function* () {
  const repoOf = (files: number) => [
    `of${files}`,
    { url: createProject(files, files * 3), setup: SETUP, checks: CHECK },
  ];
  const repos = Object.fromEntries([USUAL_FILES, USUAL_FILES * 10].map(repoOf));
  const world = await startWorld({ config: { repos } });
  const { server, model } = world;
  const browser = await chromium.launch({ executablePath: provide("chromium") });
  const page = await browser.newPage();
  await signIn(page, server);

  /** Returns a run on an idle server, and the milliseconds from its request to each model call and to its end. */
  async function play(input, ...steps) {
    await untilIdle(server.pid);
    const began = performance.now();
    const { run, requests, events } = await world.play(input, ...steps, "Done.");
    const failed = events.find(({ isError, details }) => isError || details?.exitCode);
    if (failed || run.status !== "succeeded") throw new Error(failed?.output ?? run.error);
    const times = [...requests.map(({ at }) => at), Date.parse(run.endedAt) - performance.timeOrigin];
    return { run, events, times: times.map((at) => at - began) };
  }

  async function takeTimings(files: number) {
    const { run, events, times } = await play(
      { repo: `of${files}` },
      bash("cat node_modules/0/0.js"),
      bash(`node generate.mjs added ${files / 20} && git add . && git commit -qm Add`),
      // This waits for the checkpoint of the step before, which the push would otherwise do.
      bash("git diff --quiet && touch added"),
      bash("git push -q"),
    );
    const { id, thread, url } = run;
    if (!events.find(({ type }) => type === "examined")?.checks[0]?.passed) throw new Error("The check did not pass.");
    const followUp = await play({ thread }, bash(CHECK));
    const step = events.findLast(({ type }) => type === "tool_call").seq;
    const { text } = model.script(bash(`${CHECK} && echo whole`), ({ messages }) => ({
      text: `The fork is ${messages.at(-1).text}`,
    }));
    return {
      "A new thread with a cached install, to its first command's result": times[1],
      "A follow-up, which starts the sandbox again, to the same": followUp.times[1],
      "A push, with its scan for secrets": times[4] - times[3],
      "From the last reply to the run's end, with a required check": times[5] - times[4],
      "Opening the Changes tab in a browser": await open(page, `${url}/changes`),
      ...(await timeInterfaces(server, { line: `runs diff ${id}`, input: { id }, shows: "added/0/0.js" })),
      ...(await timeInterfaces(server, {
        line: `runs fork ${id} --step ${step} --wait ${text}`,
        input: { id, step, text, wait: true },
        shows: "The fork is whole",
      })),
    };
  }

  for (const repo of Object.keys(repos)) await play({ repo }, bash("true"));
  const describe = (files: number) => `${files} files, ${files * 3} installed and ${files / 20} added`;
  yield* compareSizes(USUAL_FILES, describe, takeTimings);
  await browser.close();
  await world.stop();
};
