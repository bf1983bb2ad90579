// A repo's setup command gets secrets and wide network access, so it runs only on a clean checkout of the default
// branch, which no model has written to.

import { hash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { AppError, isAppError, messageOf } from "#core/errors.ts";
import { warning } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { listLockfiles } from "#machine/environment/lockfiles.ts";
import { runSetup, type SetupJob, secretsFor } from "#machine/environment/run-setup.ts";
import { type ParentMirror, submodulesOf } from "#machine/git/submodules.ts";
import { makeFolders } from "#machine/sandbox/layout.ts";
import { writeLayers } from "#machine/sandbox/root/layers.ts";
import { systemOf } from "#machine/sandbox/system.ts";
import { cloneCheckout, summarizeNames } from "./checkout.ts";
import { completeCheckout } from "./complete-checkout.ts";
import { acquireFolder, discardFolder, markerPath } from "./folders.ts";
import { provideImage } from "./images.ts";
import { hasLostLayers, sealLayer, useLayers } from "./setup-layer.ts";

async function build(services: Services, job: SetupJob, image: string | undefined): Promise<void> {
  const { run, mirror, folder } = job;
  const secrets = secretsFor(services, job);
  const place = { folder, mirror, signal: run.signal };
  discardFolder(services.env, folder);
  makeFolders(folder);
  writeLayers(folder, { image });
  await cloneCheckout(services, place, null, mirror.head);
  const gaps = await completeCheckout(services, job, mirror.head);
  await runSetup(services, job, secrets).catch((error) => {
    throw isAppError(error) ? new AppError(error.code, [error.message, ...gaps].join("\n")) : error;
  });
  const removed = await sealLayer(services, place, Object.values(secrets));
  if (removed.length > 0)
    await run.record(
      warning(`Setup wrote a setupEnv value to these files, which were removed: ${summarizeNames(removed)}.`),
    );
}

type SetupRequest = Omit<SetupJob, "setup">;

/** Returns the folder of the repo's image, or undefined if its sandboxes use the default system. */
async function chooseImage(
  services: Services,
  { run, mirror, environment }: SetupRequest,
): Promise<string | undefined> {
  const { image } = environment;
  if (!image) return undefined;
  const { writable, problem } = systemOf(services);
  if (!writable) {
    const reason = problem ? `${problem.cause} An admin can see the cure with \`doctor\`.` : "sandbox.base is host.";
    await run.record(
      warning(`The image ${image.name} is not used, because the sandbox has the server's system. ${reason}`),
    );
    return undefined;
  }
  try {
    return await provideImage(services, run, mirror.repo, image.name);
  } catch (error) {
    if (!image.guessed || run.signal.aborted) throw error;
    await run.record(warning(`${messageOf(error)} The default system takes its place.`));
    return undefined;
  }
}

/** A setup gets only the default branch's submodules. The same object is kept if it can be, as they are fetched once for each. */
function withoutBase(mirror: ParentMirror): ParentMirror {
  return mirror.baseHead === mirror.head ? mirror : { ...mirror, baseHead: undefined };
}

/** Returns the folder with the setup's result. It runs only if this node has no result for these inputs. */
async function provideResult(services: Services, job: SetupJob, image: string | undefined): Promise<string> {
  const { run, environment } = job;
  const mirror = withoutBase(job.mirror);
  const lockfiles = await listLockfiles(mirror, mirror.head);
  // A result may hold what was built from a submodule, so only runs that may read the same ones share it.
  const submodules = (await submodulesOf(services, run, mirror)).flatMap(({ path, commit, mirror: source }) =>
    source ? [`${path} ${commit} ${source.repo.url}`] : [],
  );
  const system = image ? basename(image) : systemOf(services).base?.id;
  const key = hash(
    "sha256",
    JSON.stringify([mirror.repo.url, ...environment.inputs, lockfiles, system, ...submodules]),
  );
  const folder = join(services.env.home, "setups", key.slice(0, 24));

  const release = await acquireFolder(folder, run.signal);
  try {
    if (!existsSync(markerPath(folder))) await build(services, { ...job, mirror, folder }, image);
    // The marker's modification time records when the result was last used.
    writeFileSync(markerPath(folder), key);
  } catch (error) {
    // An unfinished result may be large, and may still hold the setup's secrets.
    if (!existsSync(markerPath(folder))) discardFolder(services.env, folder);
    throw error;
  } finally {
    release();
  }
  return folder;
}

/**
 * Gives a new checkout the repo's image and its setup's result, and returns whether that added files to the checkout's
 * own folder. No sandbox may be running on the checkout.
 */
export async function applySetup(services: Services, request: SetupRequest): Promise<boolean> {
  const { run, mirror, environment, folder } = request;
  const image = await chooseImage(services, request);
  const setup = environment.setup && (await provideResult(services, { ...request, setup: environment.setup }, image));
  if (!image && !setup && !hasLostLayers(services, folder)) return false;
  return useLayers(services, { folder, mirror, signal: run.signal }, { image, setup });
}
