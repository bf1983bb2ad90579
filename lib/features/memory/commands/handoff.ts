import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { sliceText } from "#core/cut.ts";
import { AppError } from "#core/errors.ts";
import { ofType } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import { code, listText } from "#core/text.ts";
import { resolveRepoIdentity } from "#machine/git/repo-identity.ts";
import { getRepo } from "#machine/git/repos.ts";
import { parseDurationMs } from "#platform/access/duration.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { Handoff } from "#platform/db/generated/client.ts";
import { readEvents } from "#platform/record/read.ts";
import { RUNS } from "../caller.ts";
import { getClient } from "../clients.ts";
import { idField, textField } from "../fields.ts";
import { identityOfNamedRepo, inReadableRepos, repoField } from "../repos.ts";

const LONGEST_MS = 30 * 86_400_000;
/** How long a hand-off stays in the list after it expires. */
const LISTED_MS = 7 * 86_400_000;
const MAX_PART = 8000;

const duration = z
  .string()
  .transform(parseDurationMs)
  .pipe(z.number("expected a time such as 30m, 12h or 7d"))
  .refine((ms) => ms >= 1000 && ms <= LONGEST_MS, "use between 1 second and 30 days");

export interface HandoffView extends Pick<Handoff, "id" | "title" | "repo" | "claimedBy"> {
  status: "waiting" | "claimed" | "expired";
  text: string;
  expiresAt: string;
}

function toView({ id, title, text, repo, claimedBy, expiresAt }: Handoff): HandoffView {
  const status = claimedBy ? "claimed" : expiresAt > new Date() ? "waiting" : "expired";
  return {
    id,
    title,
    status,
    text,
    repo,
    claimedBy,
    expiresAt: expiresAt.toISOString(),
  };
}

/** Summarizes a run's state, using only what every viewer of the run may read. */
async function snapshotOf(context: Context, id: string): Promise<{ text: string; repo: string | null }> {
  const run = await context.db.run.findFirst({ where: { id, ...visibleRuns(context.actor) } });
  if (!run) throw new AppError("not_found", `There is no run ${id}.`);
  const events = await readEvents(context.db, id, { types: ["text", "checklist", "pull_request"] });
  const parts = {
    Request: run.request,
    Status: [run.status, run.error].filter(Boolean).join(": "),
    Branch: run.branch,
    "Pull request": ofType(events, "pull_request").at(-1)?.url,
    Plan: ofType(events, "checklist")
      .at(-1)
      ?.items.map(({ text, status }) => `\n- (${status}) ${text}`)
      .join(""),
    "Last said": run.reply ?? ofType(events, "text").at(-1)?.text,
  };
  const cut = (text: string): string =>
    text.length > MAX_PART ? `${sliceText(text, 0, MAX_PART).toWellFormed()}… (cut)` : text;
  const text = Object.entries(parts).flatMap(([label, part]) => (part ? `${label}: ${cut(part)}` : []));
  return {
    text: text.join("\n"),
    repo: run.repo && (await resolveRepoIdentity((await getRepo(context, run.repo)).url)),
  };
}

export const createHandoff = command({
  name: "handoff.create",
  summary: "Leave a snapshot for your next conversation",
  input: z.strictObject({
    text: textField(32_000)
      .optional()
      .describe("The snapshot; read from stdin if it is -, or if neither it nor --run is given"),
    run: idField.optional().describe("Take the snapshot from this run, for the same repo"),
    title: textField(100).optional(),
    repo: repoField.optional().describe("Only for a conversation in this repo"),
    to: idField.optional().describe(`Only for this client, or for ${RUNS}`),
    expires: duration.prefault("24h"),
  }),
  positional: ["text"],
  stdin: "text",
  insteadOfStdin: "run",
  async run(context, { text, run, title, repo, to, expires }) {
    const { db, actor } = context;
    if (!text && !run)
      throw new AppError("invalid", "Give the snapshot on stdin or as --text, or name a run with --run.");
    const snapshot = run ? await snapshotOf(context, run) : undefined;
    const data = {
      id: newId("hnd"),
      userId: actor.id,
      title: title ?? (run ? `From ${run}` : "Hand-off"),
      text: [text, snapshot?.text].filter(Boolean).join("\n\n"),
      repo: (await identityOfNamedRepo(context, repo)) ?? snapshot?.repo,
      agent: !to || to === RUNS ? to : (await getClient(db, actor.id, to)).id,
      expiresAt: new Date(Date.now() + expires),
    };
    await db.handoff.deleteMany({ where: { userId: actor.id, expiresAt: { lt: new Date(Date.now() - LISTED_MS) } } });
    return toView(await db.handoff.create({ data }));
  },
  text: ({ id, expiresAt }) => [code(id), ` waits for your next matching conversation until ${expiresAt}.`],
});

export const listHandoffs = command({
  name: "handoff.list",
  summary: "List your hand-offs",
  input: z.strictObject({}),
  secret: true,
  run: async ({ db, actor }) => ({
    handoffs: (
      await db.handoff.findMany({
        where: { userId: actor.id, ...inReadableRepos(actor) },
        orderBy: { id: "desc" },
        take: 100,
      })
    ).map(toView),
  }),
  table: ({ handoffs }) => handoffs.map(({ id, status, claimedBy, title }) => ({ id, status, by: claimedBy, title })),
  text: ({ handoffs }) =>
    listText(handoffs, "No hand-offs.", ({ id, status, claimedBy, title }) => [
      code(id),
      ` ${status}${claimedBy ? ` by ${claimedBy}` : ""}: ${title}`,
    ]),
});

export const deleteHandoff = command({
  name: "handoff.delete",
  summary: "Delete a hand-off",
  input: z.strictObject({ id: idField }),
  positional: ["id"],
  async run({ db, actor }, { id }) {
    const { count } = await db.handoff.deleteMany({ where: { id, userId: actor.id } });
    if (count === 0) throw new AppError("not_found", `You have no hand-off ${id}.`);
    return { id };
  },
  text: ({ id }) => ["Deleted ", code(id), "."],
});
