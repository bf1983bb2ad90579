import { z } from "zod";
import { parseInput } from "#core/input.ts";
import { dateOf } from "#features/forges/adapter.ts";
import type { Post, Webhook } from "#machine/git/forge-data.ts";
import { toUser, verdictOf } from "./issues.ts";

const text = z.string().nullish();
const user = z.object({ id: z.number(), login: z.string(), type: text });
const issue = z.object({
  number: z.int32(),
  title: text,
  body: text,
  user: user.nullish().catch(undefined),
  pull_request: z.unknown().optional(),
  draft: z.boolean().nullish(),
  updated_at: z.iso.datetime({ offset: true }).optional().catch(undefined),
  head: z.object({ ref: text, sha: z.string().regex(/^[0-9a-f]{40}$/) }).optional(),
});
const writing = z.object({
  id: z.number(),
  body: text,
  state: text,
  path: text,
  line: z.number().nullish(),
  diff_hunk: text,
});
const checked = z.object({ head_sha: z.string() }).optional();

const withAction = z.object({ action: z.string() });

const payload = z.object({
  repository: z.object({ id: z.int().min(0), full_name: z.string() }),
  sender: user.optional(),
  issue: issue.optional(),
  pull_request: issue.optional(),
  comment: writing.optional(),
  review: writing.optional(),
  check_run: checked,
  check_suite: checked,
  workflow_run: checked,
  sha: text,
  ref: text,
});

/**
 * The events that can contain a mention. Edits are left out, because they would repeat the request and because anyone
 * with write access can edit another user's text.
 */
const POST_KINDS = new Map<string, Post["kind"]>([
  ["issues.opened", "issue"],
  ["issue_comment.created", "comment"],
  ["pull_request.opened", "pull"],
  ["pull_request_review.submitted", "review"],
  ["pull_request_review_comment.created", "line"],
]);
const NEW_HEAD_EVENTS = ["opened", "reopened", "synchronize", "ready_for_review"].map(
  (action) => `pull_request.${action}`,
);
const ASSIGNMENT_EVENTS = ["issues.assigned", "issues.labeled"];
/** These may change how a followed pull request stands. */
const FOLLOWED_EVENTS = /^(pull_request\.|status\.|push\.|(check_run|check_suite|workflow_run)\.completed$)/;

/** Whether a delivery of this kind, written as `event.action`, holds a post or a head. */
export const mayStartRun = (kind: string): boolean => POST_KINDS.has(kind) || NEW_HEAD_EVENTS.includes(kind);

export function parseWebhook(headers: Headers, body: unknown): Webhook | undefined {
  const kind = `${headers.get("x-github-event")}.${withAction.safeParse(body).data?.action}`;
  const needsReading = ASSIGNMENT_EVENTS.includes(kind);
  if (!mayStartRun(kind) && !needsReading && !FOLLOWED_EVENTS.test(kind)) return undefined;
  const { repository, sender, comment, review, ...rest } = parseInput(payload, body);
  const webhook = {
    repoId: String(repository.id),
    fullName: repository.full_name,
    checkedCommit: (rest.check_run ?? rest.check_suite ?? rest.workflow_run)?.head_sha ?? rest.sha ?? undefined,
    pushedBranch: /^refs\/heads\/(.+)/.exec(rest.ref ?? "")?.[1],
  };
  const issue = rest.pull_request ?? rest.issue;
  if (!issue) return webhook;

  const place = { number: issue.number, isPull: !!(rest.pull_request ?? issue.pull_request) };
  const [by, at, postKind] = [toUser(sender), dateOf(issue.updated_at), POST_KINDS.get(kind)];
  const written: z.output<typeof writing> = comment ?? review ?? { id: issue.number, body: issue.body };
  const post: Post | undefined = postKind && {
    kind: postKind,
    id: String(written.id),
    url: "",
    author: by,
    body: written.body ?? "",
    createdAt: at ?? new Date(),
    verdict: verdictOf(written.state),
    line: written.path
      ? { path: written.path, number: written.line ?? undefined, hunk: written.diff_hunk ?? undefined }
      : undefined,
  };
  const summary = { ...place, title: issue.title ?? "", body: issue.body ?? "", author: toUser(issue.user) };
  const head = NEW_HEAD_EVENTS.includes(kind) && !issue.draft && issue.head;
  return {
    ...webhook,
    place,
    needsReading,
    said: post && { issue: summary, post },
    head: head ? { number: issue.number, commit: head.sha, branch: head.ref ?? undefined, by, at } : undefined,
  };
}
