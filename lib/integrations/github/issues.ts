import { toIssueChange, wasEdited } from "#features/forges/adapter.ts";
import type { ForgeUser, Issue, IssueChange, Place, Post } from "#machine/git/forge-data.ts";
import { type GitHub, PAGE } from "./client.ts";

/** GitHub applies a template's labels a moment after it has stored the issue. */
const CREATION_SLACK_MS = 5000;

type User = { id: number | bigint; login: string; type?: string | null };

export interface GitHubIssue {
  number: number;
  html_url: string;
  title: string;
  body?: string | null;
  state: string;
  user: User | null;
  labels: (string | { name?: string })[];
  assignees?: User[] | null;
  pull_request?: unknown;
  created_at: string;
  updated_at: string;
}

export function toUser(user: User | null | undefined): ForgeUser {
  return { id: String(user?.id ?? -1), login: user?.login ?? "ghost", isBot: user?.type === "Bot" };
}

export function toIssue(issue: GitHubIssue): Issue {
  return {
    number: issue.number,
    isPull: !!issue.pull_request,
    url: issue.html_url,
    title: issue.title,
    body: issue.body ?? "",
    isOpen: issue.state === "open",
    author: toUser(issue.user),
    labels: issue.labels.flatMap((label) => (typeof label === "string" ? label : (label.name ?? []))),
    assignees: issue.assignees?.map(({ login }) => login) ?? [],
    createdAt: new Date(issue.created_at),
    updatedAt: new Date(issue.updated_at),
  };
}

export async function listChanged({ rest, paginate, at }: GitHub, since: Date): Promise<Issue[]> {
  const filter = { state: "all", sort: "updated", since: since.toISOString().replace(/\.\d+/, "") } as const;
  return (await paginate(rest.issues.listForRepo, { ...at, ...filter, ...PAGE })).map(toIssue);
}

export async function listIssueChanges({ rest, paginate, at }: GitHub, issue: Issue): Promise<IssueChange[]> {
  const events = await paginate(rest.issues.listEvents, { ...at, issue_number: issue.number, ...PAGE });
  return events.flatMap((event) => {
    const label = event.event === "labeled" && "label" in event && event.label.name;
    const assigned = event.event === "assigned" && "assignee" in event ? event : undefined;
    const value = label || assigned?.assignee.login;
    if (!value) return [];
    return toIssueChange(issue, CREATION_SLACK_MS, {
      id: String(event.id),
      kind: label ? "labelled" : "assigned",
      value,
      // An assignment's `actor` can be the assignee.
      by: toUser(assigned?.assigner ?? event.actor),
      createdAt: new Date(event.created_at),
    });
  });
}

export function verdictOf(state: string | null | undefined): Post["verdict"] {
  return ({ APPROVED: "approved", CHANGES_REQUESTED: "changes requested" } as const)[String(state?.toUpperCase())];
}

function toPost(
  kind: Post["kind"],
  post: { id: number | bigint; html_url: string; user: User | null; body?: string },
  time: string,
): Post {
  return {
    kind,
    id: String(post.id),
    url: post.html_url,
    author: toUser(post.user),
    body: post.body ?? "",
    createdAt: new Date(time),
  };
}

export async function listPosts({ rest, paginate, at }: GitHub, { number, isPull }: Place): Promise<Post[]> {
  const comments = (await paginate(rest.issues.listComments, { ...at, issue_number: number, ...PAGE })).map(
    (comment) => ({
      ...toPost("comment", comment, comment.created_at),
      isEdited: wasEdited(comment.created_at, comment.updated_at),
    }),
  );
  if (!isPull) return comments;
  // Send the requests one at a time, as GitHub asks.
  const reviews = await paginate(rest.pulls.listReviews, { ...at, pull_number: number, ...PAGE });
  const onLines =
    reviews.length > 0 ? await paginate(rest.pulls.listReviewComments, { ...at, pull_number: number, ...PAGE }) : [];
  return [
    ...comments,
    // A review that has not been submitted is listed for its author, who may be the token's owner.
    ...reviews.flatMap(({ submitted_at: time, ...review }) =>
      !time
        ? []
        : [
            { ...toPost("review", review, time), verdict: verdictOf(review.state) },
            ...onLines
              .filter((comment) => comment.pull_request_review_id === review.id)
              .map((comment) => ({
                ...toPost("line", comment, time),
                line: { path: comment.path, number: comment.line ?? undefined, hunk: comment.diff_hunk },
                discussion: String(comment.in_reply_to_id ?? comment.id),
              })),
          ],
    ),
  ];
}
