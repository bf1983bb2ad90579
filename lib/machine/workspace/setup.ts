// A repo's setup command gets secrets and wide network access, so it runs only on a clean checkout of the default
// branch, which no model has written to.

import { hash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { warning } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { runSetup, type SetupJob, secretsFor } from "#machine/environment/run-setup.ts";
import { git } from "#machine/git/git.ts";
import { HOME, makeFolders } from "#machine/sandbox/layout.ts";
import { secretEncodings } from "#platform/record/mask.ts";
import { cloneCheckout, runInCheckout, summarizeNames } from "./checkout.ts";
import { acquireFolder, discardFolder, markerPath } from "./folders.ts";

/** Lockfiles, and the manifests that stand in for one where there is none. */
const LOCKFILE =
  /[\t/]([^/]*[.-]lock(b|file|\.json|\.ya?ml|\.toml)?|npm-shrinkwrap\.json|go\.(sum|mod)|(requirements|constraints)([^/]*|\/[^/]+)\.txt|package\.json|pyproject\.toml|setup\.(py|cfg)|pom\.xml|[^/]+\.gradle(\.kts)?)$/;

// Keeps only the files that setup added. Files that contain a secret, such as a generated .npmrc, are deleted.
const KEEP_PRODUCTS = `
cat >/tmp/secrets
git ls-files -z | xargs -0r rm -rf --
rm -rf .git ${HOME}/.npm ${HOME}/.cache/pip
if [ -s /tmp/secrets ]; then grep -rlZFf /tmp/secrets "$PWD" ${HOME} | tee /tmp/found | xargs -0r rm -f --; cat /tmp/found; fi`;

const COPY_PRODUCTS = `
set -o pipefail
tar -C /opt/setup/tree -c . | tar -x --skip-old-files
tar -C /opt/setup/home -c . | tar -C ${HOME} -x --skip-old-files`;

async function build(services: Services, job: SetupJob): Promise<void> {
  const { run, mirror, folder } = job;
  const secrets = secretsFor(services, job);
  const place = { folder, mirror, signal: run.signal };
  discardFolder(services.env, folder);
  makeFolders(folder);
  await cloneCheckout(services, place, null, mirror.head);
  await runSetup(services, job, secrets);
  const stdin = Object.values(secrets).flatMap(secretEncodings).join("\n");
  const found = await runInCheckout(services, place, {
    name: "Keeping the setup's result",
    script: KEEP_PRODUCTS,
    writable: { [HOME]: join(folder, "home") },
    stdin,
  });
  const removed = found.split("\0").slice(0, -1);
  if (removed.length > 0)
    await run.record(
      warning(`Setup wrote a setupEnv value to these files, which were removed: ${summarizeNames(removed)}.`),
    );
}

/**
 * Copies the setup command's result into a new checkout. The command runs only if this node has no cached result for
 * these lockfiles.
 */
export async function applySetup(
  services: Services,
  { run, mirror, environment, folder: target }: Omit<SetupJob, "setup">,
): Promise<void> {
  const { setup, inputs } = environment;
  if (!setup) return;
  const lockfiles = String(await git(mirror.folder, ["ls-tree", "-rz", mirror.head]))
    .split("\0")
    .filter((line) => LOCKFILE.test(line));
  const key = hash("sha256", JSON.stringify([mirror.repo.url, ...inputs, lockfiles]));
  const folder = join(services.env.home, "setups", key.slice(0, 24));

  const release = await acquireFolder(folder, run.signal);
  try {
    if (!existsSync(markerPath(folder))) await build(services, { run, mirror, environment, setup, folder });
    // The marker's modification time records when the result was last used.
    writeFileSync(markerPath(folder), key);
  } finally {
    release();
  }
  const place = { folder: target, mirror, signal: run.signal };
  await runInCheckout(services, place, {
    name: "Copying the setup's result",
    script: COPY_PRODUCTS,
    readOnly: { "/opt/setup": folder },
    writable: { [HOME]: join(target, "home") },
  });
}
