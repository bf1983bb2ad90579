import { note, publicWarning } from "#core/events.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";
import type { Environment, EnvironmentUser } from "./environment.ts";
import { readServiceLog, serviceLog, startServices } from "./services.ts";
import { applySetupNotes, SETUP_LOG } from "./setup-notes.ts";

const INCOMPLETE = "The repo's environment is incomplete.";

/** An environment in a run's sandbox. It keeps the services up, and tells the person and the model what went wrong. */
export class RunningEnvironment {
  private readonly run: EnvironmentUser;
  private readonly environment: Environment;
  private readonly notices: string[] = [];
  /** The log of each service as it was last recorded. */
  private readonly logs = new Map<string, string>();
  /** The sandbox in which the services are running. It is unset when that sandbox stops. */
  private serving?: { sandbox: Sandbox; ready: Promise<void> };

  constructor(run: EnvironmentUser, environment: Environment) {
    this.run = run;
    this.environment = environment;
  }

  /** A kept workspace's problems were reported in an earlier run, and the agent may have fixed them since. */
  async start(sandbox: Sandbox, { isNew }: { isNew: boolean }): Promise<void> {
    const { run, environment } = this;
    const ofSetup = environment.setup ? await applySetupNotes(sandbox, run.signal) : [];
    if (isNew) {
      const { remarks } = environment;
      const problems = [...environment.problems, ...ofSetup];
      for (const remark of remarks) await run.record(note(remark));
      this.notices.push(...remarks);
      if (problems.length > 0) {
        await run.record(publicWarning([INCOMPLETE, ...problems].join("\n"), INCOMPLETE));
        const log = ofSetup.length > 0 ? ` The setup's log is ${SETUP_LOG}.` : "";
        this.notices.push([`${INCOMPLETE} Install what you need yourself.${log}`, ...problems].join("\n"));
      }
    }
    await this.serve(sandbox);
  }

  /** Resolves once the services are ready. They start again if the sandbox has stopped or been replaced. */
  async serve(sandbox: Sandbox): Promise<void> {
    if (Object.keys(this.environment.services).length === 0) return;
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
    const { run, environment } = this;
    for (const { name, failure } of await startServices(sandbox, environment, run.signal)) {
      const log = await readServiceLog(sandbox, name);
      this.logs.set(name, log);
      await run.record({ type: "service", name, status: failure ? "failed" : "ready", log });
      if (!failure) continue;
      await run.record(publicWarning(`The service ${name} ${failure}`, `The service ${name} did not start.`));
      this.notices.push(`The service ${name} ${failure} Its log is ${serviceLog(name)}.`);
    }
  }
}
