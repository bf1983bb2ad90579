// Issues, pull requests and checks, in one shape whatever the forge.

export interface ForgeUser {
  id: string;
  login: string;
  isBot?: boolean;
}

export type Permission = "none" | "read" | "write";

/** An issue or a pull request. GitLab numbers the two apart, so it refuses a place that does not say which. */
export interface Place {
  number: number;
  isPull?: boolean;
}

/** An issue, or what a pull request has in common with one. */
export interface Issue {
  number: number;
  isPull: boolean;
  url: string;
  title: string;
  body: string;
  isOpen: boolean;
  author: ForgeUser;
  labels: string[];
  /** Their logins. */
  assignees: string[];
  createdAt: Date;
  updatedAt: Date;
}

export interface Pull extends Issue {
  isDraft: boolean;
  isFromFork: boolean;
  head: { branch: string; commit: string };
  base: { branch: string; commit: string };
  mergedAt?: Date;
  closedAt?: Date;
}

export interface IssueChange {
  id: string;
  kind: "assigned" | "labelled";
  /** The assignee's login, or the label. */
  value: string;
  by: ForgeUser;
  createdAt: Date;
  /** Whether it was made as part of opening the issue, as a template's are. */
  cameWithIssue: boolean;
}

export interface Post {
  /** `issue` and `pull` are the text that one was opened with. */
  kind: "issue" | "pull" | "comment" | "review" | "line";
  id: string;
  url: string;
  author: ForgeUser;
  body: string;
  /** When others could first read it. */
  createdAt: Date;
  isEdited?: boolean;
  verdict?: "approved" | "changes requested";
  line?: { path: string; number?: number; hunk?: string };
  /** What `reply` needs to answer under this post, if the forge can do that. */
  discussion?: string;
}

export interface NewPull {
  branch: string;
  base: string;
  title: string;
  body: string;
  draft?: boolean;
}

export interface NewReview {
  commit: string;
  body: string;
  /** Each `line` is in the file as it is after the change. */
  comments: { path: string; line?: number; body: string }[];
}

export interface CommitCheck {
  name: string;
  /** The state as the forge names it. */
  state: string;
  /** `undecided` means that the check ended without a result or is waiting for a person. */
  outcome: "passed" | "failed" | "running" | "undecided";
  /** Set if the job waits for a runner, on a forge that makes jobs even when it has no runner. */
  isQueued?: boolean;
  details?: string;
  /** What `readLog` needs to find the log, if the forge has one. */
  log?: string;
}

export interface CheckResults {
  /** The latest result of each check. */
  checks: CommitCheck[];
  /** Whether the forge expects checks that have not started. */
  hasMore: boolean;
  /** Tells a person which checks could not be read, if some could not. */
  caveat?: string;
}

/** The parts of an issue that a post's background needs. A webhook may not name the author. */
export type IssueSummary = Pick<Issue, "number" | "isPull" | "title" | "body"> & Partial<Pick<Issue, "author">>;

/** A commit that is newly ready for review. */
export interface NewHead {
  number: number;
  commit: string;
  branch?: string;
  by: ForgeUser;
  at?: Date;
}

/** What a webhook delivery says. Most only say where to look, and the rest is then read as it is when polling. */
export interface Webhook {
  repoId: string;
  fullName: string;
  /** The issue or pull request that it is about. */
  place?: Required<Place>;
  /** Set if that place must be read to learn what happened. */
  needsReading?: boolean;
  /** A new post, if the delivery holds all of it. */
  said?: { issue: IssueSummary; post: Post };
  head?: NewHead;
  /** A commit whose checks have changed. */
  checkedCommit?: string;
  /** A branch that has moved. */
  pushedBranch?: string;
}
