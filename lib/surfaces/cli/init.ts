import { execFile } from "node:child_process";
import { basename } from "node:path";
import { confirm, intro, log, outro, password, select, spinner, text } from "@clack/prompts";
import { readEnv } from "#core/env.ts";
import { AppError } from "#core/errors.ts";
import { programName } from "#core/program.ts";
import type { ProviderStatus } from "#engine/models/status.ts";
import { checkoutAddresses } from "./checkout.ts";
import { findServer } from "./client.ts";
import { stripControls } from "./controls.ts";
import { wantsHelp } from "./options.ts";
import { answerOf } from "./prompts.ts";

const USAGE = "Usage: switchboard init\n\nAsks for a model's key and a repo, tests both, and says what to run next.";

/** Runs a command as the CLI would, so that it works with a server or without one. */
function run<Result>(args: string[], stdin = ""): Promise<Result> {
  return new Promise((resolve, reject) => {
    execFile(process.execPath, [readEnv().launcher, "--json", ...args], (error, stdout, stderr) =>
      error ? reject(new AppError("setup", stderr.trim())) : resolve(JSON.parse(stdout)),
    ).stdin?.end(stdin);
  });
}

/** Runs a command behind a spinner. Returns false, having shown why, if it fails. */
async function attempt(doing: string, done: string, args: string[], stdin?: string): Promise<boolean> {
  const waiting = spinner();
  waiting.start(doing);
  try {
    await run(args, stdin);
    waiting.stop(done);
    return true;
  } catch (error) {
    waiting.error(stripControls((error as Error).message));
    return false;
  }
}

async function setUpModel(): Promise<void> {
  const { providers, defaultModel } = await run<{ providers: ProviderStatus[]; defaultModel: string | null }>([
    "providers",
    "list",
  ]);
  const lacksKey = providers.some(({ name, ready }) => !ready && defaultModel?.startsWith(`${name}/`));
  if (defaultModel && !lacksKey && (await answerOf(confirm({ message: `Keep using ${defaultModel}?` })))) return;
  const options = providers
    .filter(({ keyVariable }) => keyVariable)
    .map((provider) => ({ value: provider, label: provider.name }));
  for (let isConnected = false; !isConnected; ) {
    const provider = await answerOf(select({ message: "Which provider do you have a key for?", options, maxItems: 8 }));
    const key = await answerOf(
      password({ message: `Paste the key. It is saved in .env.local as ${provider.keyVariable}.` }),
    );
    const model = await answerOf(
      text({ message: "Which model?", initialValue: provider.defaultModel ?? `${provider.name}/` }),
    );
    const args = ["providers", "connect", provider.name, `--model=${model}`];
    isConnected = await attempt("Making one small call", `${model} works, and is now the default`, args, key);
  }
}

/** Returns the name of a repo to start with, if there is one. */
async function setUpRepo(): Promise<string | undefined> {
  const { repos } = await run<{ repos: { name: string }[] }>(["repos", "list"]);
  if (repos[0]) {
    log.step(`Repos: ${repos.map(({ name }) => name).join(", ")}`);
    return repos[0].name;
  }
  for (let url = checkoutAddresses()[0]; ; ) {
    const message = "Which repo should it work on? Give an address or a path, or nothing to skip.";
    url = (await answerOf(text({ message, initialValue: url })))?.trim();
    if (!url) return undefined;
    const initialValue = basename(url, ".git").toLowerCase();
    const name = await answerOf(text({ message: "What should requests call it?", initialValue }));
    const asksForToken = {
      message: "Which variable in .env.local holds its token? Leave this empty if it needs none.",
    };
    const variable = url.startsWith("http") && (await answerOf(text(asksForToken)));
    const args = ["repos", "add", ...(variable ? [`--token-env=${variable}`] : []), "--", name, url];
    if (await attempt("Reading the repo", `Added ${name}`, args)) return name;
  }
}

export async function init(args: string[]): Promise<number> {
  if (args.length > 0) {
    console.log(USAGE);
    return wantsHelp(args) ? 0 : 2;
  }
  if (!process.stdin.isTTY)
    throw new AppError(
      "invalid",
      "init asks questions, so it needs a terminal. In a script, use `providers connect` and `repos add`.",
    );
  intro("Set up Switchboard");
  await setUpModel();
  const repo = await setUpRepo();
  const program = programName(process.cwd());
  const steps = [
    ...(findServer() ? [] : ["start"]),
    repo ? `ask -r ${repo} "Run the tests, and fix what fails"` : 'ask "What can you do?"',
  ];
  outro(`Ready. Next:\n${steps.map((step) => `     ${program} ${step}`).join("\n")}`);
  return 0;
}
