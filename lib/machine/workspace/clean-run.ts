// Runs commands on a pushed commit, in a sandbox of their own. Nothing that a model left in its workspace is in it.
import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { WORKSPACE } from "#core/constants.ts";
import { messageOf } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { Environment } from "#machine/environment/environment.ts";
import type { SetupStep } from "#machine/environment/guess/guess.ts";
import { hasOwnDependencies } from "#machine/environment/lockfiles.ts";
import { startServices } from "#machine/environment/services.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import { makeFolders } from "#machine/sandbox/layout.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";
import { mask } from "#platform/record/mask.ts";
import { cloneCheckout } from "./checkout.ts";
import { completeCheckout } from "./complete-checkout.ts";
import { acquireFolder, discardFolder, workspaceFolder } from "./folders.ts";
import { gitAccessOf } from "./git-access.ts";
import { gitVariables } from "./git-settings.ts";
import type { WorkspaceOwner } from "./owner.ts";
import { openProxiedSandbox } from "./proxied-sandbox.ts";
import { applySetup } from "./setup.ts";
import { keepSpares, takeSpare } from "./spares.ts";

const MAX_OUTPUT_CHARACTERS = 6000;
const MAX_REFUSALS = 5;

export interface CleanRun {
  run: WorkspaceOwner;
  mirror: ThreadMirror;
  environment: Environment;
  commit: string;
  commands: readonly string[];
}

export interface CommandOutcome {
  command: string;
  passed: boolean;
  /** The end of its output, and how it ended if it failed. */
  output: string;
}

async function execute(
  { config }: Services,
  sandbox: Sandbox,
  { command, folder = "." }: SetupStep,
  signal: AbortSignal,
): Promise<CommandOutcome> {
  const minutes = config.current.sandbox.maxCommandMinutes;
  const request = {
    argv: ["bash", "-e", "-o", "pipefail", "-c", "--", command],
    cwd: posix.join(WORKSPACE, folder),
    timeoutMs: minutes * 60_000,
    maxBytes: 4 * MAX_OUTPUT_CHARACTERS,
  };
  // A command can take its sandbox down, for example by using up the memory.
  const result = await sandbox.call("exec", request, signal).catch(messageOf);
  signal.throwIfAborted();
  if (typeof result === "string") return { command, passed: false, output: result };
  const { exitCode, timedOut, killedBy, cut } = result;
  const text = mask(stripVTControlCharacters(cut?.tail ?? result.output)).trim();
  const end =
    (cut || text.length > MAX_OUTPUT_CHARACTERS ? "…" : "") + text.slice(-MAX_OUTPUT_CHARACTERS).toWellFormed();
  const exit = killedBy ? `It was killed by ${killedBy}.` : `Exit code ${exitCode}`;
  const ending = timedOut ? `It was stopped at the limit of ${minutes} min, in sandbox.maxCommandMinutes.` : exit;
  return { command, passed: exitCode === 0, output: exitCode === 0 ? end : `${end}\n${ending}`.trim() };
}

/**
 * The cached setup has the default branch's dependencies. A commit with others installs them itself, with the agent's
 * network and none of the setup's secrets. Returns what went wrong.
 */
async function installOwnDependencies(services: Services, sandbox: Sandbox, job: CleanRun): Promise<string[]> {
  const { run, mirror, environment, commit } = job;
  const steps = environment.setup?.install.steps ?? [];
  if (steps.length === 0 || !(await hasOwnDependencies(mirror, commit))) return [];
  const problems = [];
  for (const step of steps) {
    let outcome = await execute(services, sandbox, step, run.signal);
    if (!outcome.passed && step.fallback)
      outcome = await execute(services, sandbox, { ...step, command: step.fallback }, run.signal);
    if (!outcome.passed) problems.push(`Before this, \`${outcome.command}\` failed:\n${outcome.output.slice(-1500)}`);
  }
  return problems;
}

/** Runs each command in order, whether or not those before it passed. It rejects only if the sandbox cannot be made. */
export async function runOnCleanCheckout(services: Services, job: CleanRun): Promise<CommandOutcome[]> {
  const { run, mirror, environment, commit, commands } = job;
  // The folder has no marker, so housekeeping removes it if the server is killed.
  const folder = workspaceFolder(services.env, newId("check"));
  const release = await acquireFolder(folder);
  try {
    makeFolders(folder);
    takeSpare(mirror, folder);
    await cloneCheckout(services, { folder, mirror, signal: run.signal }, null, commit);
    keepSpares(services, mirror, folder);
    const problems = await completeCheckout(services, { run, mirror, folder }, commit);
    await applySetup(services, { run, mirror, environment, folder });

    const refusals = new Set<string>();
    const onRefused = ({ reason }: { reason: string }): unknown => refusals.size < MAX_REFUSALS && refusals.add(reason);
    const { sandbox, close } = await openProxiedSandbox(services, {
      folder,
      environment,
      git: { ...gitAccessOf(services, run, mirror, onRefused), branch: null },
      egress: { threadId: run.threadId, onRefused },
      env: { ...gitVariables(run), CI: "true" },
    });
    try {
      problems.push(...(await installOwnDependencies(services, sandbox, job)));
      for (const { name, failure } of await startServices(sandbox, environment, run.signal))
        if (failure) problems.push(`The service ${name} ${failure}`);
      const outcomes: CommandOutcome[] = [];
      for (const command of commands) {
        refusals.clear();
        const outcome = await execute(services, sandbox, { command }, run.signal);
        if (!outcome.passed) outcome.output = [outcome.output, ...refusals, ...problems].join("\n");
        outcomes.push(outcome);
      }
      return outcomes;
    } finally {
      await close();
    }
  } finally {
    discardFolder(services.env, folder);
    release();
  }
}
