import { z } from "zod";
import { dateOf } from "#features/forges/adapter.ts";
import type { Webhook } from "#machine/git/forge-data.ts";
import { toUser } from "./issues.ts";
import { DRAFT_PREFIX } from "./pulls.ts";

const issue = z.object({ number: z.int32(), pull_request: z.unknown().optional() });

const payload = z.object({
  action: z.string().optional(),
  repository: z.object({ id: z.int(), full_name: z.string() }),
  sender: z.object({ id: z.int(), login: z.string() }).nullish(),
  issue: issue.nullish(),
  pull_request: issue
    .extend({
      title: z.string(),
      updated_at: z.iso.datetime({ offset: true }).optional().catch(undefined),
      head: z.object({ ref: z.string(), sha: z.string().regex(/^[0-9a-f]*$/) }).nullish(),
    })
    .nullish(),
  changes: z.object({ title: z.object({ from: z.string() }).nullish() }).nullish(),
  ref: z.string().optional(),
  sha: z.string().optional(),
});

/** A review's delivery has neither its id nor its comments, so deliveries only say where to read. */
export function parseWebhook(_headers: Headers, body: unknown): Webhook | undefined {
  const { data } = payload.safeParse(body);
  if (!data) return undefined;
  const { action = "", repository, sender, issue, pull_request: pull, changes } = data;
  const number = (pull ?? issue)?.number;
  const isNewHead =
    ["opened", "reopened", "synchronized"].includes(action) || DRAFT_PREFIX.test(changes?.title?.from ?? "");
  const head = isNewHead && pull && !DRAFT_PREFIX.test(pull.title) && pull.head;
  return {
    repoId: String(repository.id),
    fullName: repository.full_name,
    place: number ? { number, isPull: !!(pull ?? issue?.pull_request) } : undefined,
    needsReading: !!number && action !== "deleted",
    head: head
      ? { number: pull.number, commit: head.sha, branch: head.ref, by: toUser(sender), at: dateOf(pull.updated_at) }
      : undefined,
    checkedCommit: data.sha,
    pushedBranch: /^refs\/heads\/(.+)/.exec(data.ref ?? "")?.[1],
  };
}
