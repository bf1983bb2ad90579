import { WORKSPACE } from "#core/constants.ts";
import { note, publicWarning } from "#core/events.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";
import type { Environment, EnvironmentUser } from "./environment.ts";
import { installCommand } from "./run-setup.ts";
import { readServiceLog, serviceLog, startServices } from "./services.ts";
import { applySetupNotes, setupLog } from "./setup-notes.ts";

const INSTALL_TIMEOUT_MS = 10 * 60_000;

/** The environments in a run's sandbox. It keeps the services up, and tells the person and the model what went wrong. */
export class RunningEnvironment {
  private readonly run: EnvironmentUser;
  /** One for each repo, without the services that an earlier repo's take the place of. */
  private readonly environments: Environment[] = [];
  private readonly notices: string[] = [];
  /** The log of each service as it was last recorded. */
  private readonly logs = new Map<string, string>();
  /** The sandbox in which the services are running. It is unset when that sandbox stops. */
  private serving?: { sandbox: Sandbox; ready: Promise<void> };

  constructor(run: EnvironmentUser) {
    this.run = run;
  }

  /**
   * Adds a repo's environment to a sandbox that is not serving yet. A kept workspace's problems were reported in an
   * earlier run, and the agent may have fixed them since.
   */
  async add(sandbox: Sandbox, environment: Environment, { isNew }: { isNew: boolean }): Promise<void> {
    const { run } = this;
    const { root, setup, remarks } = environment;
    const isMain = root === WORKSPACE;
    const ofSetup = setup ? await applySetupNotes(sandbox, root, run.signal) : [];
    const ofPackages = isMain ? [] : await this.installPackages(sandbox, environment);
    const { services, clashes } = this.withFreePorts(environment);
    this.environments.push({ ...environment, services });
    if (!isNew) return;

    const fresh = remarks.filter((remark) => !this.notices.includes(remark));
    for (const remark of [...fresh, ...clashes]) await run.record(note(remark));
    this.notices.push(...fresh, ...clashes);
    const problems = [...environment.problems, ...ofSetup, ...ofPackages];
    if (problems.length === 0) return;
    const incomplete = `${isMain ? "The repo's environment" : `The environment of ${root}`} is incomplete.`;
    await run.record(publicWarning([incomplete, ...problems].join("\n"), incomplete));
    const log = ofSetup.length > 0 ? ` The setup's log is ${setupLog(root)}.` : "";
    this.notices.push([`${incomplete} Install what you need yourself.${log}`, ...problems].join("\n"));
  }

  /** The sandbox has the main repo's system, so another repo's packages are not in any layer. Returns what went wrong. */
  private async installPackages(sandbox: Sandbox, { packages }: Environment): Promise<string[]> {
    if (packages.length === 0) return [];
    const script = `dpkg --status "$@" &>/dev/null && exit\n${installCommand(packages)}`;
    const request = {
      argv: ["bash", "-ec", script, "install", ...packages],
      timeoutMs: INSTALL_TIMEOUT_MS,
      maxBytes: 1000,
    };
    const { exitCode } = await sandbox.call("exec", request, this.run.signal);
    return exitCode === 0 ? [] : [`Its packages could not be installed: ${packages.join(", ")}.`];
  }

  /** Leaves out each service whose port belongs to an earlier repo's, and returns a sentence about it. */
  private withFreePorts({ services }: Environment): Pick<Environment, "services"> & { clashes: string[] } {
    const earlier = this.environments.flatMap((each) => Object.entries(each.services));
    const free: Environment["services"] = {};
    const clashes: string[] = [];
    for (const [name, service] of Object.entries(services)) {
      const [holder] = earlier.find(([, { port }]) => port && port === service.port) ?? [];
      if (holder) clashes.push(`The service ${name} was not started, because ${holder} has port ${service.port}.`);
      else free[name] = service;
    }
    return { services: free, clashes };
  }

  /** Resolves once the services are ready. They start again if the sandbox has stopped or been replaced. */
  async serve(sandbox: Sandbox): Promise<void> {
    if (this.environments.every(({ services }) => Object.keys(services).length === 0)) return;
    if (this.serving?.sandbox !== sandbox) {
      const serving = { sandbox, ready: this.startServices(sandbox) };
      this.serving = serving;
      // This process ends only with the sandbox.
      sandbox.spawn({ argv: ["bash", "-c", "read -r"] }).exited.then(() => {
        if (this.serving === serving) this.serving = undefined;
      });
    }
    await this.serving.ready;
  }

  /** Returns what the model has not been told yet. */
  takeNotices(): string[] {
    return this.notices.splice(0);
  }

  /** Records what the services have logged since they started. Call this before the sandbox closes. */
  async recordLogs(): Promise<void> {
    const sandbox = this.serving?.sandbox;
    if (!sandbox) return;
    for (const [name, recorded] of this.logs) {
      const log = await readServiceLog(sandbox, name);
      if (log && log !== recorded) await this.run.record({ type: "service", name, status: "stopped", log });
    }
  }

  private async startServices(sandbox: Sandbox): Promise<void> {
    const { run } = this;
    const statuses = [];
    for (const environment of this.environments)
      statuses.push(...(await startServices(sandbox, environment, run.signal)));
    for (const { name, failure } of statuses) {
      const log = await readServiceLog(sandbox, name);
      this.logs.set(name, log);
      await run.record({ type: "service", name, status: failure ? "failed" : "ready", log });
      if (!failure) continue;
      await run.record(publicWarning(`The service ${name} ${failure}`, `The service ${name} did not start.`));
      this.notices.push(`The service ${name} ${failure} Its log is ${serviceLog(name)}.`);
    }
  }
}
