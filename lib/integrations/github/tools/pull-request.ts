import type { EventData } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { runUrl } from "#engine/runs/view.ts";
import { fetchRef, type Mirror } from "#machine/git/mirror.ts";
import { matchesFullName } from "../address.ts";
import type { GitHub } from "../client.ts";
import { sanitizeMarkdown, signPost } from "../markdown.ts";
import { getPull, toLink } from "../pulls.ts";
import { pullOfOrigin } from "./threads.ts";

interface Author {
  id: string;
  threadId: string;
  requester: { name: string };
}

/** Adds the hidden marker and a link to the run to Markdown that has already been sanitized. */
export function formatRunPost(services: Services, run: Author, markdown: string, key: string = run.id): string {
  return signPost(key, markdown, { url: runUrl(services, run.id), requester: run.requester.name });
}

/** Fetches a pull request's commits into the mirror, even from a fork. Returns its head commit. */
export function fetchPull(services: Services, mirror: Mirror, number: number, signal?: AbortSignal): Promise<string> {
  return fetchRef(services, mirror, `refs/pull/${number}/head`, signal);
}

/**
 * Returns the base for a new pull request. Work requested on an open pull request targets that pull request's branch,
 * if the branch is in this repo.
 */
async function baseOf(github: GitHub, threadBase: string, number?: number): Promise<string> {
  if (!number) return threadBase;
  const { head, base, state } = await getPull(github, number);
  return state === "open" && matchesFullName(github.at, head.repo?.full_name ?? "") ? head.ref : base.ref;
}

export interface Proposal {
  branch: string;
  title: string;
  body: string;
  draft?: boolean;
}

export async function createPull(
  services: Services,
  github: GitHub,
  mirror: Mirror,
  run: Author,
  { branch, title, body, draft }: Proposal,
): Promise<EventData["pull_request"]> {
  const thread = await services.db.thread.findUniqueOrThrow({ where: { id: run.threadId }, select: { base: true } });
  const threadBase = thread.base && mirror.refs.has(`refs/heads/${thread.base}`) ? thread.base : mirror.defaultBranch;
  const base = await baseOf(github, threadBase, await pullOfOrigin(services.db, run.threadId));
  const post = formatRunPost(services, run, sanitizeMarkdown(body));
  return toLink((await github.rest.pulls.create({ ...github.at, head: branch, base, title, body: post, draft })).data);
}
