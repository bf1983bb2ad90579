import type { AttemptContext, RunContext } from "#engine/runs/hooks.ts";
import { pullOfOrigin } from "#engine/runs/origin.ts";
import type { Tool } from "#engine/tools/tool.ts";
import { fetchPull } from "#machine/git/forge.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import type { CheckoutStart } from "#machine/workspace/workspace.ts";
import { authorEmail } from "../accounts.ts";
import { addressOf } from "../address.ts";
import { isConnected } from "../client.ts";
import { readChecks } from "./checks-tool.ts";
import { readFile, searchCode } from "./code-tools.ts";
import { readIssue, readPullRequest } from "./discussion-tools.ts";
import { connectedRepos, mayHaveRepos } from "./repos.ts";
import { comment, openPullRequest } from "./write-tools.ts";

const READING = [readFile, searchCode, readIssue, readPullRequest, readChecks];

export async function githubTools(context: RunContext): Promise<Tool[]> {
  const { run, workspace, config } = context;
  if (workspace && isConnected(config.current, workspace.mirror.repo))
    return run.preset.identity === "write" ? [...READING, comment, openPullRequest] : READING;
  return mayHaveRepos(context) && (await connectedRepos(context)).length > 0 ? READING : [];
}

/** Makes the requester the author of commits, and starts work that was requested on a pull request at its head. */
export async function prepareForGitHub(
  context: AttemptContext,
  mirror: Mirror,
  start: CheckoutStart,
): Promise<CheckoutStart> {
  const { db, config, run, attempt } = context;
  // A review chooses its own commit.
  if (run.preset.base === "review" || !addressOf(config.current, mirror.repo)) return start;
  const number = await pullOfOrigin(db, run.threadId);
  const startsAtPull = number && !mirror.refs.has(`refs/heads/${run.branch}`);
  return {
    ref: startsAtPull ? await fetchPull(context, mirror, number, attempt.signal) : start.ref,
    authorEmail: run.preset.identity === "write" ? await authorEmail(context, run.requester) : undefined,
  };
}
