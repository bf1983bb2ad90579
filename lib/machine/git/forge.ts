// What Switchboard needs from a service that hosts repos. `features/forges` and `features/pulls` hold all the logic,
// and each folder in `integrations` only translates. Every method throws `AppError`s.
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import type { ForgeConfig } from "#platform/config/blocks/forges.ts";
import type {
  CheckResults,
  CommitCheck,
  ForgeUser,
  Issue,
  IssueChange,
  NewPull,
  NewReview,
  Permission,
  Place,
  Post,
  Pull,
  Webhook,
} from "./forge-data.ts";
import { fetchRef, type Mirror } from "./mirror.ts";
import type { Repo } from "./repos.ts";

export interface Forges {
  /** The forges in the config, and then the GitHub that the `GITHUB_` variables name. */
  all(): Forge[];
  /** Returns the forge that a repo is on, whether or not there is a credential for it. */
  of(repo: Repo): Forge | undefined;
  /** Whether the repo is on a forge, and there is a credential for it. */
  isConnected(repo: Repo): boolean;
  connect(repo: Repo, signal?: AbortSignal): Promise<ForgeRepo>;
  /** Whether the thread contains text from a forge, where anyone may write and others can read the replies. */
  isInThread(threadId: string): Promise<boolean>;
}

export interface Forge {
  /** Its key in `forges`. */
  name: string;
  /** The name to show in messages, such as GitLab. */
  title: string;
  settings: Omit<ForgeConfig, "url">;
  /** The `provider` of its linked accounts. It includes the address, so that a link never applies to another server. */
  provider: string;
  /** Returns the repo's name there, such as `acme/api`, or undefined if the repo is elsewhere. */
  fullNameOf(repo: Repo): string | undefined;
  /** Returns the name of the variable that holds the credential, if there is one. */
  credentialOf(repo?: Repo): string | undefined;
  connect(repo: Repo, signal?: AbortSignal): Promise<ForgeRepo>;
  /** Returns the token that git may send to the repo's address, if there is one. */
  gitToken(repo: Repo): Promise<string | undefined>;
  /** Returns the git ref that holds a pull request's head. */
  pullRef(number: number): string;
  lookUpAccount(login: string): Promise<ForgeUser>;
  /** Returns the account that the credential belongs to. An App has none. */
  readOwnAccount(): Promise<ForgeUser | undefined>;
  /** Returns an address that credits a commit to the account. */
  commitEmail(user: ForgeUser): string;
  isSigned(headers: Headers, body: string, secret: string): boolean;
  /** Returns undefined for a delivery that is of no interest. */
  parseWebhook(headers: Headers, body: unknown): Webhook | undefined;
}

/** One repo on a forge. It posts Markdown as it is given, and it cannot merge or approve. */
export interface ForgeRepo {
  /** Returns the forge's id for the repo, which survives a rename. */
  readId(): Promise<string>;
  /** Returns what the credential lacks, and a remark on what it cannot do or could not be checked. */
  inspectCredential(): Promise<{ missing: string[]; note?: string }>;
  /** The login may be unknown, or may have passed to someone else. The id decides. */
  readPermission(user: { id: string; login?: string }): Promise<Permission>;
  isProtected(branch: string): Promise<boolean>;

  /** Lists the issues and pull requests that have changed since this time. */
  listChanged(since: Date): Promise<Issue[]>;
  getIssue(place: Place): Promise<Issue>;
  /** Lists the times that an issue was assigned or labelled, oldest first. */
  listIssueChanges(issue: Issue): Promise<IssueChange[]>;
  /** Lists comments and submitted reviews. */
  listPosts(place: Place): Promise<Post[]>;
  /** Returns the new comment's URL. */
  comment(place: Place, body: string): Promise<string>;
  /** Replies in the discussion that a post belongs to. */
  reply(number: number, discussion: string, body: string): Promise<void>;

  getPull(number: number): Promise<Pull>;
  /** Finds the open pull request for a branch of this repo, ignoring forks. */
  findPull(branch: string): Promise<Pull | undefined>;
  createPull(pull: NewPull): Promise<Pull>;
  updatePull(pull: Pull, change: { title?: string; body?: string }): Promise<void>;
  /** Ends a pull request's time as a draft. */
  markReady(pull: Pull): Promise<void>;
  readPatches(number: number): Promise<string>;
  /** Posts a review as a comment, because only a person may approve. Returns its URL. */
  postReview(number: number, review: NewReview): Promise<string>;

  /** `pull` is the pull request whose head this is, because a forge may test its merge in place of the commit. */
  readChecks(commit: string, pull?: number): Promise<CheckResults>;
  /** Returns the end of the log of a check that has a `log`. */
  readLog(check: CommitCheck): Promise<string>;
}

export function requireForge({ forges }: Pick<Services, "forges">, repo: Repo): Forge {
  const forge = forges.of(repo);
  if (!forge) throw new AppError("invalid", `The repo ${repo.name} is not on a forge that Switchboard knows.`);
  return forge;
}

/** Fetches a pull request's commits into the mirror, even from a fork. Returns its head commit. */
export function fetchPull(services: Services, mirror: Mirror, number: number, signal?: AbortSignal): Promise<string> {
  return fetchRef(services, mirror, requireForge(services, mirror.repo).pullRef(number), signal);
}
