import { headline } from "#core/text.ts";
import type { Sandbox } from "./sandbox.ts";

const MAX_LISTED = 20;

// The sandbox has its own process ids, and its own processes are those up to this shell's parent.
const LIST = `for folder in /proc/[0-9]*; do
  id=\${folder#/proc/}
  if [ "$id" -gt "$PPID" ] && [ "$id" != $$ ]; then tr '\\0\\n' '  ' < "$folder/cmdline"; echo; fi
done 2>/dev/null`;

/** Returns the command lines of what is still running in a sandbox. A sandbox that does not answer has none. */
export async function listBackgroundProcesses(sandbox: Sandbox): Promise<string[]> {
  const request = { argv: ["sh", "-c", LIST], timeoutMs: 10_000, maxBytes: 50_000 };
  const result = await sandbox.call("exec", request).catch(() => undefined);
  const commands = (result?.output ?? "").split("\n").map((line) => headline(line, 200));
  return [...new Set(commands.filter(Boolean))].slice(0, MAX_LISTED);
}
