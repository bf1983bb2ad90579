import type { AttemptContext, RunContext } from "#engine/runs/hooks.ts";
import { pullOfOrigin } from "#engine/runs/origin.ts";
import type { Tool } from "#engine/tools/tool.ts";
import { fetchPull } from "#machine/git/forge.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import type { CheckoutStart } from "#machine/workspace/workspace.ts";
import { authorEmail } from "./people.ts";
import { connectedRepos, hasAnyCredential } from "./repos.ts";
import { readFile, searchCode } from "./tools/code-tools.ts";
import { readChecks, readIssue, readPullRequest } from "./tools/read-tools.ts";
import { comment, openPullRequest } from "./tools/write-tools.ts";

const READING = [readFile, searchCode, readIssue, readPullRequest, readChecks];

export async function forgeTools(context: RunContext): Promise<Tool[]> {
  const { run, workspace, forges } = context;
  if (workspace?.checkouts.some(({ mirror }) => forges.isConnected(mirror.repo)))
    return run.preset.identity === "write" ? [...READING, comment, openPullRequest] : READING;
  return hasAnyCredential(context) && (await connectedRepos(context)).length > 0 ? READING : [];
}

/** Makes the requester the author of commits, and starts work that was requested on a pull request at its head. */
export async function prepareForForge(
  context: AttemptContext,
  mirror: ThreadMirror,
  start: CheckoutStart,
): Promise<CheckoutStart> {
  const { db, forges, run, attempt } = context;
  const forge = forges.of(mirror.repo);
  // A review chooses its own commit.
  if (run.preset.base === "review" || !forge) return start;
  const number = await pullOfOrigin(db, run.threadId);
  const startsAtPull = number && !mirror.refs.has(`refs/heads/${mirror.branch}`);
  return {
    ref: startsAtPull ? await fetchPull(context, mirror, number, attempt.signal) : start.ref,
    authorEmail: run.preset.identity === "write" ? await authorEmail(context, forge, run.requester) : undefined,
  };
}
