import type { Issue as GiteaIssue, PullReview, User } from "gitea-js";
import { toIssueChange, wasEdited } from "#features/forges/adapter.ts";
import type { ForgeUser, Issue, IssueChange, Place, Post } from "#machine/git/forge-data.ts";
import { type Gitea, readAll } from "./client.ts";

/** Gitea stores an issue and its first labels together. */
const CREATION_SLACK_MS = 1000;

export const toUser = (user: User | undefined | null): ForgeUser => ({
  id: String(user?.id ?? -1),
  login: user?.login ?? "ghost",
});

export function toIssue(issue: Omit<GiteaIssue, "repository">): Issue {
  return {
    number: issue.number ?? 0,
    isPull: !!issue.pull_request,
    url: issue.html_url ?? "",
    title: issue.title ?? "",
    body: issue.body ?? "",
    isOpen: issue.state === "open",
    author: toUser(issue.user),
    labels: issue.labels?.flatMap(({ name }) => name ?? []) ?? [],
    assignees: issue.assignees?.flatMap(({ login }) => login ?? []) ?? [],
    createdAt: new Date(issue.created_at ?? 0),
    updatedAt: new Date(issue.updated_at ?? 0),
  };
}

export async function listChanged({ api, at }: Gitea, since: Date): Promise<Issue[]> {
  const filter = { state: "all" as const, since: since.toISOString() };
  return (await readAll((page) => api.repos.issueListIssues(...at, { ...filter, ...page }))).map(toIssue);
}

export async function listIssueChanges({ api, at }: Gitea, issue: Issue): Promise<IssueChange[]> {
  const timeline = await readAll((page) => api.repos.issueGetCommentsAndTimeline(...at, issue.number, page), {
    hasTotal: false,
  });
  return timeline.flatMap((event) => {
    // A label's event has the body "1" when it was added, and none when it was removed.
    const label = event.type === "label" && event.body === "1" && event.label?.name;
    const value = label || (event.type === "assignees" && !event.removed_assignee && event.assignee?.login);
    if (!value) return [];
    return toIssueChange(issue, CREATION_SLACK_MS, {
      id: String(event.id),
      kind: label ? "labelled" : "assigned",
      value,
      by: toUser(event.user),
      createdAt: new Date(event.created_at ?? 0),
    });
  });
}

const VERDICTS: Record<string, Post["verdict"]> = {
  APPROVED: "approved",
  REQUEST_CHANGES: "changes requested",
  COMMENT: undefined,
};

async function postsOfReview({ api, at }: Gitea, number: number, review: PullReview): Promise<Post[]> {
  // `submitted_at` is when the review was begun, which may be long before anyone else could read it.
  const shared = { author: toUser(review.user), createdAt: new Date(review.updated_at ?? review.submitted_at ?? 0) };
  const comments = review.comments_count
    ? (await api.repos.repoGetPullReviewComments(...at, number, review.id ?? 0)).data
    : [];
  return [
    {
      ...shared,
      kind: "review",
      id: String(review.id),
      url: review.html_url ?? "",
      body: review.body ?? "",
      verdict: VERDICTS[review.state ?? ""],
    },
    ...comments.map(
      ({ id, user, html_url: url = "", body = "", path = "", position, original_position, diff_hunk }) => ({
        ...shared,
        kind: "line" as const,
        id: String(id),
        author: toUser(user),
        url,
        body,
        line: { path, number: position || undefined, hunk: diff_hunk },
        // A conversation is all the comments on one line. As in Gitea's own tables, an old line's number is negative.
        discussion: `${position || -(original_position ?? 0)} ${path}`,
      }),
    ),
  ];
}

export async function listPosts(gitea: Gitea, { number, isPull }: Place): Promise<Post[]> {
  const { api, at } = gitea;
  const { data } = await api.repos.issueGetComments(...at, number);
  const posts: Post[] = data.map(({ id, user, html_url: url = "", body = "", created_at = "", updated_at = "" }) => ({
    kind: "comment",
    id: String(id),
    url,
    author: toUser(user),
    body,
    createdAt: new Date(created_at),
    isEdited: wasEdited(created_at, updated_at),
  }));
  const reviews = isPull ? await readAll((page) => api.repos.repoListPullReviews(...at, number, page)) : [];
  for (const review of reviews.filter(({ state = "" }) => state in VERDICTS))
    posts.push(...(await postsOfReview(gitea, number, review)));
  return posts;
}

export async function reply({ api, at }: Gitea, number: number, discussion: string, body: string): Promise<void> {
  const [line, path] = [Number.parseInt(discussion, 10), discussion.slice(discussion.indexOf(" ") + 1)];
  const comment = { path, body, ...(line > 0 ? { new_position: line } : { old_position: -line }) };
  await api.repos.repoCreatePullReview(...at, number, { event: "COMMENT", comments: [comment] });
}
