// What a set-up leaves becomes a shared, read-only layer under each new workspace: its changes to the system, its home
// folder, and the files in its checkout that git ignores. Files that git would notice are copied in instead, so that
// the server's scripts find all of a thread's work in the thread's own folder.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Services } from "#core/services.ts";
import { HOME } from "#machine/sandbox/layout.ts";
import { fitsSystem, type Layers, readLayers, rootChanges, writeLayers } from "#machine/sandbox/root/layers.ts";
import { readSystem } from "#machine/sandbox/root/systems.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";
import { systemOf } from "#machine/sandbox/system.ts";
import { secretEncodings } from "#platform/record/mask.ts";
import { type CheckoutLocation, runInCheckout } from "./checkout.ts";

const SYSTEM = "/opt/system";
const SCRATCH = "/opt/scratch";
const UNIGNORED = "unignored.tar";

// Folders that held only tracked files are removed too, because a folder that is in a lower layer cannot be renamed.
const KEEP_PRODUCTS = `
cat >/tmp/secrets
git ls-files -z >/tmp/tracked
git ls-files -z --others --exclude-standard -x node_modules/ -x .venv/ -x __pycache__/ >/tmp/unignored
xargs -0r rm -rf -- </tmp/tracked
rm -rf .git ${HOME}/.npm ${HOME}/.cache/pip
if [ -s /tmp/secrets ]; then
  # Status 1 means no match. Any other failure leaves files unchecked, so the result must not be kept.
  grep -rlZFf /tmp/secrets "$PWD" ${HOME} $CHANGES >/tmp/found || [ $? = 1 ]
  # A name or a link's target can hold a secret too. No path contains the separator.
  find "$PWD" ${HOME} $CHANGES -mindepth 1 -printf '%p//%l\\0' >/tmp/names
  grep -azFf /tmp/secrets /tmp/names >/tmp/named || [ $? = 1 ]
  sed -z 's|//.*||' /tmp/named >>/tmp/found
  xargs -0r rm -rf -- </tmp/found
  sed -z 's|^${SYSTEM}/|/|' /tmp/found
fi
if [ -s /tmp/unignored ]; then
  tar -c -f ${SCRATCH}/${UNIGNORED} --null -T /tmp/unignored --ignore-failed-read
  xargs -0r rm -rf -- </tmp/unignored
fi
cat /tmp/tracked /tmp/unignored | sed -nz 's|/[^/]*$||p' | sort -zru >/tmp/folders
sed -z 's|$|/__pycache__|' /tmp/folders | xargs -0r rm -rf --
xargs -0r rmdir -p --ignore-fail-on-non-empty -- </tmp/folders 2>/dev/null || true`;

const COPY_UNIGNORED = `tar -x --skip-old-files -f /opt/setup/scratch/${UNIGNORED}`;

// A workspace that once had layers holds a device file for each product that it deleted, and tar cannot pass those.
const COPY_PRODUCTS = `
set -o pipefail
find . ${HOME} -type c -delete
tar -C /opt/setup/tree -c . | tar -x --skip-old-files
tar -C /opt/setup/home -c . | tar -C ${HOME} -x --skip-old-files`;

/**
 * Turns the folder in which a set-up ran into a layer. Files that contain one of its secrets, such as a generated
 * .npmrc, are deleted, and their paths are returned.
 */
export async function sealLayer(services: Services, place: CheckoutLocation, secrets: string[]): Promise<string[]> {
  const { folder } = place;
  const hasChanges = existsSync(rootChanges(folder));
  const found = await runInCheckout(services, place, {
    name: "Keeping the setup's result",
    script: KEEP_PRODUCTS,
    writable: {
      [HOME]: join(folder, "home"),
      [SCRATCH]: join(folder, "scratch"),
      ...(hasChanges && { [SYSTEM]: rootChanges(folder) }),
    },
    env: { CHANGES: hasChanges ? SYSTEM : "" },
    stdin: secrets.flatMap(secretEncodings).join("\n"),
  });
  return found.split("\0").slice(0, -1);
}

/**
 * Puts the layers under a workspace. The host's system has no overlays, so there the set-up's files are copied. Returns
 * whether it copied any.
 */
export async function useLayers(services: Services, place: CheckoutLocation, layers: Layers): Promise<boolean> {
  const { writable } = systemOf(services);
  const { setup } = layers;
  writeLayers(place.folder, writable ? layers : {});
  if (!setup) return false;
  const scripts = [
    ...(existsSync(join(setup, "scratch", UNIGNORED)) ? [COPY_UNIGNORED] : []),
    ...(writable ? [] : [COPY_PRODUCTS]),
  ];
  if (scripts.length === 0) return false;
  await runInCheckout(services, place, {
    name: "Copying the setup's result",
    script: scripts.join("\n"),
    readOnly: { "/opt/setup": setup },
    writable: { [HOME]: join(place.folder, "home") },
  });
  return true;
}

// Opening a file to write copies it out of the layer, and changes nothing in one that is not there.
const COPY_ADDED_UP = `
git diff-index --cached -z --name-only --diff-filter=A "$1" -- | while IFS= read -rd '' path; do
  if [ -L "$path" ]; then touch -ch -- "$path"; elif [ -f "$path" ]; then true >>"$path"; fi
done`;

/** Moves the layer's files that git now tracks, as after `git add -f`, into the thread's own folder. */
export async function copyAddedFilesUp(sandbox: Sandbox, cwd: string, defaultHead: string): Promise<void> {
  const argv = ["bash", "-c", COPY_ADDED_UP, "copy", defaultHead];
  await sandbox.call("exec", { argv, cwd, timeoutMs: 60_000, maxBytes: 100 });
}

/** Whether a kept workspace names layers that it can no longer use, as after a new base or a change of `sandbox.base`. */
export function hasLostLayers(services: Services, folder: string): boolean {
  const { image, setup } = readLayers(folder);
  if (!image && !setup) return false;
  const { base } = systemOf(services);
  const system = base && (image ? readSystem(image) : base);
  return !system || (setup !== undefined && !fitsSystem(setup, system));
}
