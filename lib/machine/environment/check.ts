import { messageOf } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { makeFolders } from "#machine/sandbox/layout.ts";
import { cloneCheckout } from "#machine/workspace/checkout.ts";
import { acquireFolder, discardFolder, workspaceFolder } from "#machine/workspace/folders.ts";
import { gitVariables } from "#machine/workspace/git-settings.ts";
import { openProxiedSandbox } from "#machine/workspace/proxied-sandbox.ts";
import { applySetup } from "#machine/workspace/setup.ts";
import { type BuildLog, currentGeneration, recordBuild } from "./build-log.ts";
import { type EnvironmentUser, resolveEnvironment } from "./environment.ts";
import { readServiceLog, startServices } from "./services.ts";

async function build(
  services: Services,
  mirror: Mirror,
  run: EnvironmentUser,
  folder: string,
  log: BuildLog,
): Promise<void> {
  const environment = await resolveEnvironment(services, mirror, run);
  for (const problem of environment.problems) log.problem(problem);
  if (!environment.setup)
    log.write([...environment.versions, ...environment.remarks, "There is no setup to run."].join("\n"));
  makeFolders(folder);
  await cloneCheckout(services, { folder, mirror, signal: run.signal }, null, mirror.head);
  await applySetup(services, { run, mirror, environment, folder });

  const { sandbox, close } = await openProxiedSandbox(services, {
    folder,
    environment,
    git: { mirror, branch: null, onRefused: log.write, beforePush: async () => {} },
    egress: { onRefused: ({ reason }) => log.write(reason) },
    env: gitVariables(run),
  });
  try {
    for (const { name, failure } of await startServices(sandbox, environment, run.signal)) {
      const outcome = `The service ${name} ${failure ?? "is ready."}`;
      log.write(`${outcome}\n${await readServiceLog(sandbox, name)}`);
      if (failure) log.problem(outcome);
    }
  } finally {
    await close();
  }
}

const running = new Map<string, { done: Promise<void>; stop: AbortController }>();

/**
 * Builds a repo's environment again and starts its services once. New threads then use the result. It never rejects,
 * because the outcome is in the repo's latest build. A call during a check waits for that check.
 */
export function checkEnvironment(
  services: Services,
  mirror: Mirror,
  requester: EnvironmentUser["requester"],
  onProgress?: (line: string) => void,
): Promise<void> {
  const { repo } = mirror;
  const known = running.get(repo.name);
  if (known) return known.done;
  const stop = new AbortController();
  const folder = workspaceFolder(services.env, newId("check"));
  const generation = currentGeneration(services, repo) + 1;
  const done = recordBuild(services, mirror, generation, async (log) => {
    const record: EnvironmentUser["record"] = async (...events) => {
      for (const { text, warning } of events.filter((event) => event.type === "note")) {
        onProgress?.(text);
        log.write(text);
        if (warning) log.problem(text);
      }
    };
    const release = await acquireFolder(folder);
    try {
      await build(services, mirror, { requester, record, signal: stop.signal }, folder, log);
    } finally {
      discardFolder(services.env, folder);
      release();
    }
  })
    .catch((error) => onProgress?.(messageOf(error)))
    .finally(() => running.delete(repo.name));
  running.set(repo.name, { done, stop });
  return done;
}

export async function stopChecks(): Promise<void> {
  const checks = [...running.values()];
  for (const { stop } of checks) stop.abort(new Error("The server stopped during the check."));
  await Promise.all(checks.map(({ done }) => done));
}
