import type { LiveRun } from "#core/live-run.ts";
import type { Services } from "#core/services.ts";
import type { Tool } from "#core/tool.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { addressOf } from "../address.ts";
import { authorEmail } from "../author.ts";
import { isConnected } from "../client.ts";
import { readChecks } from "./checks-tool.ts";
import { readFile, searchCode } from "./code-tools.ts";
import { readIssue, readPullRequest } from "./discussion-tools.ts";
import { fetchPull } from "./pull-request.ts";
import { connectedRepos, mayHaveRepos } from "./repos.ts";
import { pullOfOrigin } from "./threads.ts";
import { comment, openPullRequest } from "./write-tools.ts";

const READING = [readFile, searchCode, readIssue, readPullRequest, readChecks];

export async function githubTools(services: Services, { workspace, preset }: LiveRun): Promise<Tool[]> {
  if (workspace && isConnected(services.config.current, workspace.mirror.repo))
    return preset.identity === "write" ? [...READING, comment, openPullRequest] : READING;
  return mayHaveRepos(services) && (await connectedRepos(services)).length > 0 ? READING : [];
}

/** Sets the requester as the commit author. For work requested on a pull request, returns its head to start from. */
export async function prepareForGitHub(services: Services, run: LiveRun, mirror: Mirror): Promise<string | undefined> {
  if (!addressOf(services.config.current, mirror.repo)) return undefined;
  if (run.preset.identity === "write") run.authorEmail = await authorEmail(services, run.requester);
  const number = await pullOfOrigin(services.db, run.threadId);
  return number && !mirror.refs.has(`refs/heads/${run.branch}`)
    ? fetchPull(services, mirror, number, run.signal)
    : undefined;
}
