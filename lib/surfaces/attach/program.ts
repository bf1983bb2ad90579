import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { builtPath, readEnv } from "#core/env.ts";
import { AppError } from "#core/errors.ts";
import { cliCommand, programName } from "#core/program.ts";
import type { RunView } from "#engine/runs/view.ts";
import { call, NO_SERVER } from "../cli/api.ts";
import { findServer } from "../cli/client.ts";
import { parseProgramOptions, wantsHelp } from "../cli/options.ts";
import { packageVersion } from "../http/version.ts";
import type { AttachedRun } from "./begin.ts";

const USAGE = `Usage: switchboard attach <run or thread> [--harness pi|opencode] [--agent <agent>] [--model <model>] [--effort <effort>] [--mode <mode>]

Continues a thread in the harness's own terminal UI. Tools and !commands run in the thread's sandbox, behind the gate.`;

/** The only environment variables that the host inherits: terminal, locale, editor, clipboard and TLS settings. */
const INHERITED_VARIABLES =
  /^(PATH|TERM|TERM_PROGRAM(_VERSION)?|TERMINFO(_DIRS)?|COLORTERM|COLORFGBG|NO_COLOR|LANG|LC_\w+|TZ|TMUX|TMUX_PANE|KITTY_WINDOW_ID|EDITOR|VISUAL|DISPLAY|WAYLAND_DISPLAY|XDG_RUNTIME_DIR|NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA)$/;

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const END_SHOWS_WITHIN_MS = 30_000;

function inputIn(args: string[]): object {
  const names = ["harness", "agent", "model", "effort", "mode"];
  const { values, positionals } = parseProgramOptions(args, { names, subject: "run or thread", usage: USAGE });
  // Also accept the URL of a run's or thread's page.
  return { ...values, target: positionals[0]?.replace(/^https?:.*\/(?:runs|chat)\/([\w-]+).*/, "$1") };
}

/**
 * Runs the host in an empty temporary folder that is also its home, so that it loads none of the user's config and
 * leaves no files.
 */
async function host(root: string, url: string, ticket: string): Promise<void> {
  const home = mkdtempSync(join(tmpdir(), "switchboard-attach-"));
  const kept = Object.entries(process.env).filter(([name]) => INHERITED_VARIABLES.test(name));
  const env = { ...Object.fromEntries(kept), HOME: home, TMPDIR: home, PI_OFFLINE: "1" };
  const child = fork(builtPath(root, "attach.js"), {
    cwd: home,
    env: env as unknown as NodeJS.ProcessEnv,
    execArgv: [],
  });
  child.send({ url, ticket });
  const close = (): unknown => child.kill("SIGTERM");
  for (const signal of SIGNALS) process.on(signal, close);
  await once(child, "exit");
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  for (const signal of SIGNALS) process.off(signal, close);
}

async function waitForEnd(id: string): Promise<RunView> {
  const deadline = Date.now() + END_SHOWS_WITHIN_MS;
  let run = await call<RunView>("runs.get", { id });
  // If the host exited before joining, no stream will close to end the run, so stop it here.
  if (!run.endedAt && !run.facts) await call("runs.stop", { id, mode: "hard" }).catch(() => {});
  while (!run.endedAt && Date.now() < deadline) {
    await sleep(100);
    run = await call<RunView>("runs.get", { id });
  }
  return run;
}

export async function attachTerminal(args: string[]): Promise<number> {
  if (wantsHelp(args)) {
    console.log(USAGE);
    return 0;
  }
  const input = inputIn(args);
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new AppError(
      "invalid",
      `attach needs a terminal. From a script, use ${cliCommand("ask --thread <thread>")}.`,
    );
  const server = findServer();
  if (!server) throw new AppError("unavailable", NO_SERVER);

  const env = readEnv();
  const { run, ticket } = await call<AttachedRun>("attach", { ...input, version: packageVersion(env) });
  await host(env.root, server.url, ticket);

  const again = `${programName(process.cwd())} attach ${run.thread}`;
  const { status, error, reply, endedAt } = await waitForEnd(run.id).catch(() => {
    throw new AppError("unavailable", `Lost the server, which ends ${run.id}. When it is back, go on with: ${again}`);
  });
  // Print a stopped run's final reply, because the UI closes before the user can read it.
  const why = error ?? (status === "stopped" ? reply : null);
  const outcome = endedAt ? `${status}.` : "has not ended yet. The required checks of what it pushed may be running.";
  const lines = [`${run.id} ${outcome}`, why && stripVTControlCharacters(why), run.url, `To go on: ${again}`];
  console.log(lines.filter(Boolean).join("\n"));
  return status === "failed" ? 1 : 0;
}
