import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Fault } from "#core/errors.ts";
import type { Mirror } from "#git/mirror.ts";
import { ORIGIN } from "#git/proxy.ts";
import type { Sandbox } from "#sandbox/sandbox.ts";

/** Where the mirror is inside a sandbox, read-only. */
export const MIRROR = "/opt/mirror.git";

const CHECKOUT_TIMEOUT_MS = 15 * 60_000;

const CLONE = `
find . -mindepth 1 -delete
git clone --quiet --shared --no-checkout --template= ${MIRROR} .
git remote set-url origin ${ORIGIN}
if [ -n "$BRANCH" ]; then git checkout --quiet --no-track -B "$BRANCH" "$START"; else git checkout --quiet --detach "$START"; fi`;

const UPDATE = `git fetch --quiet --prune ${MIRROR} '+refs/heads/*:refs/remotes/origin/*' || true`;

interface Checkout {
  folder: string;
  mirror: Mirror;
  /** The branch to work on. With none, HEAD is detached. */
  branch: string | null;
  /** The commit that a new checkout starts at. */
  start: string;
}

/** Makes the checkout, or brings a kept one's view of `origin` up to date. All in the sandbox. Answers its HEAD. */
export async function checkOut(sandbox: Sandbox, { folder, branch, start }: Checkout): Promise<string> {
  // Outside the tree, and written last, so that a checkout that was cut short is made again.
  const marker = join(folder, "checked-out");
  const script = `set -e\n${existsSync(marker) ? UPDATE : CLONE}\ngit rev-parse HEAD || true`;
  const { output, exitCode } = await sandbox.call("exec", {
    argv: ["bash", "-c", script],
    env: { BRANCH: branch ?? "", START: start },
    timeoutMs: CHECKOUT_TIMEOUT_MS,
    maxBytes: 4000,
  });
  if (exitCode !== 0) throw new Fault("unavailable", `The checkout failed: ${output.trim()}`);
  writeFileSync(marker, "");
  return output.trim().split("\n").at(-1) ?? "";
}
