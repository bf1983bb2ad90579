// A setup leaves its log, its problems and its git hooks in the home folder, so that they reach each workspace with the
// rest of its result. Its `.git` does not, because every workspace has a clone of its own.
import { HOME } from "#machine/sandbox/layout.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";

const NOTES = `${HOME}/.switchboard`;
export const SETUP_LOG = `${NOTES}/setup.log`;
const PROBLEMS = `${NOTES}/problems`;

const TIMEOUT_MS = 120_000;

const SAVE_HOOKS = `
cp -a .git/hooks ${NOTES}/hooks
git config --local core.hooksPath >${NOTES}/hooks-path`;

const RESTORE_HOOKS = `
exec 2>/dev/null
cp -an ${NOTES}/hooks .git/
if [ -s ${NOTES}/hooks-path ] && ! git config --local core.hooksPath >/dev/null; then
  git config --local core.hooksPath "$(<${NOTES}/hooks-path)"
fi`;

export async function saveSetupNotes(
  sandbox: Sandbox,
  { transcript, problems }: { transcript: string; problems: string[] },
  finalScript: string,
  signal: AbortSignal,
): Promise<void> {
  const files = { [SETUP_LOG]: transcript, [PROBLEMS]: problems.map((text) => `${text}\0`).join("") };
  for (const [path, text] of Object.entries(files))
    await sandbox.call("write", { path, base64: Buffer.from(text).toString("base64") }, signal);
  const argv = ["bash", "-c", SAVE_HOOKS + finalScript];
  await sandbox.call("exec", { argv, timeoutMs: TIMEOUT_MS, maxBytes: 1000 }, signal);
}

/** Installs the setup's git hooks in the sandbox's checkout, and returns the setup's problems. */
export async function applySetupNotes(sandbox: Sandbox, signal: AbortSignal): Promise<string[]> {
  const argv = ["bash", "-c", `${RESTORE_HOOKS}\ncat ${PROBLEMS}`];
  const { output } = await sandbox.call("exec", { argv, timeoutMs: TIMEOUT_MS, maxBytes: 20_000 }, signal);
  return output.split("\0").slice(0, -1);
}
