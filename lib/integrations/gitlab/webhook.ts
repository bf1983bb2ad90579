import { z } from "zod";
import type { Webhook } from "#machine/git/forge-data.ts";
import { toUser } from "./issues.ts";

const numbered = z.object({ iid: z.int32() });

const payload = z.object({
  object_kind: z.string(),
  project: z.object({ id: z.int(), path_with_namespace: z.string() }),
  user: z.object({ id: z.int(), username: z.string() }).nullish(),
  object_attributes: z
    .object({
      iid: z.int32().nullish(),
      action: z.string().nullish(),
      sha: z.string().nullish(),
      oldrev: z.string().nullish(),
      draft: z.boolean().nullish(),
      source_branch: z.string().nullish(),
      last_commit: z.object({ id: z.string().regex(/^[0-9a-f]+$/) }).nullish(),
    })
    .optional(),
  changes: z.object({ draft: z.unknown().optional() }).nullish(),
  issue: numbered.nullish(),
  merge_request: numbered.nullish(),
  ref: z.string().optional(),
});

/** Deliveries only say where to read, so that an internal note or a confidential issue is judged in one place. */
export function parseWebhook(_headers: Headers, body: unknown): Webhook | undefined {
  const { data } = payload.safeParse(body);
  if (!data) return undefined;
  const { object_kind: kind, project, object_attributes: about = {}, user = null } = data;
  const pull = kind === "merge_request" ? about.iid : data.merge_request?.iid;
  const number = pull ?? (kind === "issue" ? about.iid : data.issue?.iid);
  const isNewHead = ["open", "reopen"].includes(about.action ?? "") || !!(about.oldrev || data.changes?.draft);
  const commit = kind === "merge_request" && isNewHead && !about.draft && about.last_commit?.id;
  return {
    repoId: String(project.id),
    fullName: project.path_with_namespace,
    place: number ? { number, isPull: !!pull } : undefined,
    needsReading: !!number && kind !== "pipeline",
    head:
      commit && pull ? { number: pull, commit, branch: about.source_branch ?? undefined, by: toUser(user) } : undefined,
    checkedCommit: about.sha ?? undefined,
    pushedBranch: /^refs\/heads\/(.+)/.exec(data.ref ?? "")?.[1],
  };
}
