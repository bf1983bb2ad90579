// A setup leaves its log, its problems and its git hooks in the home folder, so that they reach each workspace with the
// rest of its result. Its `.git` does not, because every workspace has a clone of its own.
import { WORKSPACE } from "#core/constants.ts";
import { homeOf } from "#machine/sandbox/layout.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";

const notesIn = (root: string): string => `${homeOf(root)}/.switchboard`;
const LOG = "setup.log";
const PROBLEMS = "problems";

/** Returns the path of the setup's log for the checkout at `root`. */
export const setupLog = (root: string): string => `${notesIn(root)}/${LOG}`;

const TIMEOUT_MS = 120_000;

// Both scripts are given the folder of the notes.
const SAVE_HOOKS = `
cp -a .git/hooks "$1/hooks"
git config --local core.hooksPath >"$1/hooks-path"`;

const RESTORE_HOOKS = `
exec 2>/dev/null
cp -an "$1/hooks" .git/
if [ -s "$1/hooks-path" ] && ! git config --local core.hooksPath >/dev/null; then
  git config --local core.hooksPath "$(<"$1/hooks-path")"
fi`;

export async function saveSetupNotes(
  sandbox: Sandbox,
  { transcript, problems }: { transcript: string; problems: string[] },
  finalScript: string,
  signal: AbortSignal,
): Promise<void> {
  const files = { [LOG]: transcript, [PROBLEMS]: problems.map((text) => `${text}\0`).join("") };
  for (const [name, text] of Object.entries(files))
    await sandbox.call(
      "write",
      { path: `${notesIn(WORKSPACE)}/${name}`, base64: Buffer.from(text).toString("base64") },
      signal,
    );
  const argv = ["bash", "-c", SAVE_HOOKS + finalScript, "notes", notesIn(WORKSPACE)];
  await sandbox.call("exec", { argv, timeoutMs: TIMEOUT_MS, maxBytes: 1000 }, signal);
}

/** Installs the setup's git hooks in the checkout at `root`, and returns the setup's problems. */
export async function applySetupNotes(sandbox: Sandbox, root: string, signal: AbortSignal): Promise<string[]> {
  const argv = ["bash", "-c", `${RESTORE_HOOKS}\ncat "$1/${PROBLEMS}"`, "notes", notesIn(root)];
  const { output } = await sandbox.call("exec", { argv, cwd: root, timeoutMs: TIMEOUT_MS, maxBytes: 20_000 }, signal);
  return output.split("\0").slice(0, -1);
}
