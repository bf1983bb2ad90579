import { posix } from "node:path";
import { WORKSPACE } from "#core/constants.ts";
import { AppError, messageOf } from "#core/errors.ts";
import { note } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { shellQuote } from "#core/shell-quote.ts";
import { headline } from "#core/text.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";
import { systemOf } from "#machine/sandbox/system.ts";
import { gitVariables } from "#machine/workspace/git-settings.ts";
import { openProxiedSandbox } from "#machine/workspace/proxied-sandbox.ts";
import { mask } from "#platform/record/mask.ts";
import { type BuildLog, recordBuild } from "./build-log.ts";
import type { Environment, EnvironmentUser, Setup } from "./environment.ts";
import type { SetupStep } from "./guess/guess.ts";
import { saveSetupNotes } from "./setup-notes.ts";

export interface SetupJob {
  run: EnvironmentUser;
  mirror: Mirror;
  environment: Environment;
  setup: Setup;
  /** The folder with the clean checkout in which the steps run. */
  folder: string;
}

const MAX_REFUSALS = 5;

/** A guess must leave nothing that could be committed by mistake, such as a new lockfile. */
const TIDY = `
git ls-files -z '*package.json' | while IFS= read -rd '' file; do
  modules=\${file%package.json}node_modules
  if [ -d "$modules" ] && ! git check-ignore -q "$modules"; then echo '*' >"$modules/.gitignore"; fi
done
git clean -fdq`;

const setupError = ({ repo }: Mirror, how: string): AppError =>
  new AppError("setup", mask(`The setup command of ${repo.name} ${how}`.trim()));

export function secretsFor({ config }: Services, { mirror, setup }: SetupJob): Record<string, string> {
  const entries = setup.secretNames.map((name) => {
    const value = config.current.variables[name];
    if (!value) throw setupError(mirror, `needs ${name}, which is not set. Set it in the environment or .env.local.`);
    return [name, value];
  });
  return Object.fromEntries(entries);
}

export function describeStep({ label, command, folder = "." }: SetupStep): string {
  return `${label ?? `\`${headline(command, 200)}\``}${folder === "." ? "" : ` in ${folder}`}`;
}

/** Runs a setup's steps in one sandbox, within one time limit, and collects what went wrong. */
class StepRunner {
  readonly problems: string[] = [];
  readonly refusals = new Set<string>();
  /** The steps' output. */
  transcript = "";
  private readonly job: SetupJob;
  private readonly log: BuildLog;
  private readonly minutes: number;
  private deadline?: number;

  constructor({ config }: Services, job: SetupJob, log: BuildLog) {
    this.job = job;
    this.log = log;
    this.minutes = config.current.sandbox.maxSetupMinutes;
  }

  /** Returns how the step failed, with the end of its output, or undefined if it succeeded. */
  async run(sandbox: Sandbox, step: SetupStep, env: Record<string, string> = {}): Promise<string | undefined> {
    const { signal } = this.job.run;
    this.deadline ??= Date.now() + this.minutes * 60_000;
    this.refusals.clear();
    this.write(`$ ${step.folder && step.folder !== "." ? `cd ${shellQuote(step.folder)}; ` : ""}${step.command}`);
    const cwd = posix.join(this.job.environment.root, step.folder ?? ".");
    const request = {
      argv: ["bash", "-ec", "--", step.command],
      cwd,
      // Another repo's checkout is at /workspace too here, and a shell keeps any PWD that names its folder.
      env: { ...env, PWD: cwd },
      timeoutMs: Math.max(1, this.deadline - Date.now()),
      maxBytes: 36_000,
    };
    const result = await sandbox.call("exec", request, signal).catch(messageOf);
    signal.throwIfAborted();
    if (typeof result === "string") return `failed. ${result}`;
    const { output, cut, exitCode, timedOut } = result;
    this.write([output, ...(cut ? ["…", cut.tail] : []), ...this.refusals].join("\n"));
    if (exitCode === 0) return undefined;
    const exit = exitCode === null ? "was killed" : `failed with exit code ${exitCode}`;
    const how = timedOut ? `was stopped after ${this.minutes} minutes, the limit in sandbox.maxSetupMinutes` : exit;
    const end = mask(cut?.tail ?? output).trim();
    return [`${how}.`, end.slice(-2000).toWellFormed(), ...this.refusals].join("\n");
  }

  /** Runs a guessed step, and then its fallback if it fails. */
  async guess(sandbox: Sandbox, step: SetupStep, env?: Record<string, string>): Promise<void> {
    const began = new Date().toISOString();
    const failure = await this.run(sandbox, step, env);
    if (!failure) return;
    // A hook that lacks the rest of its installation would block every commit.
    const argv = ["find", ".git/hooks", "-type", "f", "-newermt", began, "-delete"];
    await sandbox.call("exec", { argv, timeoutMs: 30_000, maxBytes: 100 }, this.job.run.signal);
    const refusals = [...this.refusals];
    const { fallback } = step;
    const recovered = fallback && !(await this.run(sandbox, { ...step, command: fallback }, env));
    const outcome = recovered ? [`\`${fallback}\` ran in its place.`] : [];
    this.report([`${describeStep(step)} ${headline(failure, 300)}`, ...outcome, ...refusals.slice(0, 1)].join(" "));
  }

  report(problem: string): void {
    this.problems.push(mask(problem));
    this.log.problem(problem);
  }

  private write(text: string): void {
    this.transcript += `${mask(text).trimEnd()}\n`;
    this.log.write(text);
  }
}

export const installCommand = (packages: readonly string[]): string =>
  `apt-get update -q\napt-get install -qy --no-install-recommends ${packages.map(shellQuote).join(" ")}\napt-get clean`;

async function installPackages(
  services: Services,
  { mirror, environment }: SetupJob,
  steps: StepRunner,
  sandbox: Sandbox,
): Promise<void> {
  const { packages } = environment;
  if (packages.length === 0) return;
  if (!systemOf(services).writable)
    return steps.report(
      `${packages.join(", ")} cannot be installed, because this server's sandboxes have a read-only system.`,
    );
  const failure = await steps.run(
    sandbox,
    { command: installCommand(packages) },
    { DEBIAN_FRONTEND: "noninteractive" },
  );
  if (failure) throw new AppError("setup", `Installing the packages of ${mirror.repo.name} ${failure}`.trim());
}

async function runSteps(
  services: Services,
  job: SetupJob,
  secrets: Record<string, string>,
  log: BuildLog,
): Promise<void> {
  const { run, mirror, environment, setup, folder } = job;
  const steps = new StepRunner(services, job, log);
  const onRefused = (reason: string): unknown => steps.refusals.size < MAX_REFUSALS && steps.refusals.add(reason);
  const egress = { anyPublic: false, onRefused: ({ reason }: { reason: string }) => onRefused(reason) };
  const { sandbox, close } = await openProxiedSandbox(services, {
    folder,
    environment,
    git: { mirror, branch: null, onRefused, beforePush: async () => {} },
    egress,
    env: gitVariables(run),
  });
  try {
    // Some installers of git hooks expect this folder, which a clone without a template lacks.
    await sandbox.call("exec", { argv: ["mkdir", "-p", ".git/hooks"], timeoutMs: 30_000, maxBytes: 100 }, run.signal);
    await installPackages(services, job, steps, sandbox);
    for (const step of setup.toolSteps) await steps.guess(sandbox, step);
    egress.anyPublic = setup.anyPublic;
    for (const step of setup.install.steps) {
      // A guess runs without CI, which makes lefthook and others skip their git hooks.
      if (setup.install.guessed) await steps.guess(sandbox, step, secrets);
      else {
        const failure = await steps.run(sandbox, step, { CI: "true", ...secrets });
        if (failure) throw setupError(mirror, failure);
      }
    }
    await saveSetupNotes(sandbox, steps, setup.install.guessed ? TIDY : "", run.signal);
  } finally {
    await close();
  }
}

/** Installs packages, package managers and dependencies. It throws only if a step that a person set fails. */
export async function runSetup(services: Services, job: SetupJob, secrets: Record<string, string>): Promise<void> {
  const { run, mirror, environment, setup } = job;
  const { steps, guessed } = setup.install;
  const commands = guessed ? steps.map(describeStep).join(", ") : steps[0]?.command;
  const whose = environment.root === WORKSPACE ? "the repo's" : `${mirror.repo.name}'s`;
  await run.record(note(commands ? `Running ${whose} setup command: ${commands}` : `Installing ${whose} tools.`));
  await recordBuild(services, mirror, environment.generation, (log) => {
    for (const line of [...environment.versions, ...environment.remarks]) log.write(line);
    for (const problem of environment.problems) log.problem(problem);
    return runSteps(services, job, secrets, log);
  });
}
