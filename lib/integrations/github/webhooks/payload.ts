import { z } from "zod";
import { parseInput } from "#core/input.ts";

const text = z.string().nullish();
const issue = z.object({
  number: z.int32(),
  title: text,
  body: text,
  pull_request: z.unknown().optional(),
  draft: z.boolean().nullish(),
  updated_at: z.iso.datetime({ offset: true }).optional().catch(undefined),
  head: z.object({ ref: text, sha: z.string().regex(/^[0-9a-f]{40}$/) }).optional(),
});
const comment = z.object({ id: z.number(), body: text, path: text, line: z.number().nullish(), diff_hunk: text });

const withAction = z.object({ action: z.string() });

const payload = z.object({
  repository: z.object({ id: z.int().min(0), full_name: z.string() }),
  sender: z.object({ id: z.number(), login: z.string(), type: text }),
  issue: issue.optional(),
  pull_request: issue.optional(),
  comment: comment.optional(),
  review: comment.optional(),
});

/**
 * The events that can contain a mention. Edits are left out, because they would repeat the request and because anyone
 * with write access can edit another user's text.
 */
const TEXT_EVENTS = [
  "issues.opened",
  "issue_comment.created",
  "pull_request.opened",
  "pull_request_review.submitted",
  "pull_request_review_comment.created",
];
const NEW_HEAD_EVENTS = ["opened", "reopened", "synchronize", "ready_for_review"].map(
  (action) => `pull_request.${action}`,
);

export interface WebhookEvent extends Pick<z.output<typeof payload>, "repository" | "sender"> {
  kind: string;
  issue: z.output<typeof issue>;
  isPull: boolean;
  /** What the sender wrote, if they wrote anything. */
  post?: z.output<typeof comment>;
  /** A commit that is newly ready for review. */
  head?: string;
}

/** Whether an event of this kind, written as `event.action`, can start a run. */
export const mayStartRun = (kind: string): boolean => TEXT_EVENTS.includes(kind) || NEW_HEAD_EVENTS.includes(kind);

/** Parses a webhook's payload. Returns undefined for an event that cannot start a run. */
export function parseWebhookEvent(event: string, body: unknown): WebhookEvent | undefined {
  const kind = `${event}.${withAction.safeParse(body).data?.action}`;
  if (!mayStartRun(kind)) return undefined;
  const { repository, sender, comment, review, ...rest } = parseInput(payload, body);
  const issue = rest.pull_request ?? rest.issue;
  if (!issue) return undefined;
  return {
    kind,
    repository,
    sender,
    issue,
    isPull: !!(rest.pull_request ?? issue.pull_request),
    post: TEXT_EVENTS.includes(kind) ? (comment ?? review ?? { id: issue.number, body: issue.body }) : undefined,
    head: NEW_HEAD_EVENTS.includes(kind) && !issue.draft ? issue.head?.sha : undefined,
  };
}
