import { git } from "./git.ts";
import type { ThreadMirror } from "./thread-branches.ts";

/** Returns a warning if a local repo has work that the run will not see, since a run gets only a branch's commits. */
export async function describeExcludedWork({ repo, base, baseHead }: ThreadMirror): Promise<string | undefined> {
  // The folder is the admin's own, and no model can write to it. A bare repo has no status.
  const status = await git(repo.url, ["status", "--porcelain=v2", "--branch"], {
    env: { GIT_OPTIONAL_LOCKS: "0" },
    timeoutMs: 5000,
  }).then(String, () => "");
  const missing = [
    ...(/^# branch\.oid /m.test(status) && !status.includes(baseHead) ? ["the commit that is checked out"] : []),
    ...(/^[^#\n]/m.test(status) ? ["the uncommitted changes"] : []),
  ];
  return missing.length > 0
    ? `The run starts from ${base} at ${baseHead.slice(0, 7)}, not from ${missing.join(" or ")} in ${repo.url}.`
    : undefined;
}
