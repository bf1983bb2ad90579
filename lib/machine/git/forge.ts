import type { Services } from "#core/services.ts";
import type { Account } from "#platform/access/identities.ts";
import { fetchRef, type Mirror } from "./mirror.ts";
import type { Repo } from "./repos.ts";

/** The service that hosts repos and their pull requests. Its methods throw `AppError`s. */
export interface Forge {
  /** The name to show in messages. */
  name: string;
  /** Whether the repo is on this forge, and there is a credential for it. */
  isConnected(repo: Repo): boolean;
  /** Whether the forge knows the repo by this name, such as `acme/api`. */
  hasFullName(repo: Repo, fullName: string): boolean;
  connect(repo: Repo, signal?: AbortSignal): Promise<ForgeRepo>;
  /** Returns the token that git may send to the repo's address, if there is one. */
  gitToken(repo: Repo): Promise<string | undefined>;
  /** Returns the git ref that holds a pull request's head. */
  pullRef(number: number): string;
  /** Whether the thread contains text from the forge, where anyone may write and others can read the replies. */
  isInThread(threadId: string): Promise<boolean>;
  lookUpAccount(login: string): Promise<Account>;
}

/** One repo on a forge. The forge makes all Markdown safe before it posts it, and adds a link to the author's run. */
export interface ForgeRepo {
  getPull(number: number): Promise<Pull>;
  /** Finds the open pull request for a branch of this repo, ignoring forks. */
  findPull(branch: string): Promise<Pull | undefined>;
  createPull(author: PostAuthor, pull: NewPull): Promise<Pull>;
  /** Returns the URL of the review that was posted with this key, if there is one. */
  findReview(number: number, key: string): Promise<string | undefined>;
  /** Posts a review as a comment, because only a person may approve. Returns its URL. */
  postReview(author: PostAuthor, number: number, review: NewReview): Promise<string>;
  readChecks(commit: string): Promise<CheckResults>;
}

/** The run that a post comes from. */
export interface PostAuthor {
  id: string;
  requester: { name: string };
}

export interface Pull {
  number: number;
  url: string;
  isOpen: boolean;
  isFromFork: boolean;
  head: { branch: string; commit: string };
  base: { branch: string; commit: string };
}

export interface NewPull {
  branch: string;
  base: string;
  title: string;
  body: string;
  draft?: boolean;
}

export interface NewReview {
  /** Lets `findReview` find this review again. */
  key: string;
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
}

export interface CheckResults {
  /** The latest result of each check. */
  checks: CommitCheck[];
  /** Whether the forge expects checks that have not started. */
  hasMore: boolean;
  /** Tells a person which checks could not be read, if some could not. */
  caveat?: string;
}

/** Fetches a pull request's commits into the mirror, even from a fork. Returns its head commit. */
export function fetchPull(services: Services, mirror: Mirror, number: number, signal?: AbortSignal): Promise<string> {
  return fetchRef(services, mirror, services.forge.pullRef(number), signal);
}
