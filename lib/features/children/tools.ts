import { z } from "zod";
import { resultLines } from "#core/delivery.ts";
import { AppError } from "#core/errors.ts";
import { toPlain } from "#core/text.ts";
import { READABLE_BY } from "#engine/runs/audience.ts";
import { eventLine } from "#engine/runs/event-line.ts";
import { takeLeadingWords } from "#engine/runs/leading-words.ts";
import { requestSchema, runId } from "#engine/runs/request.ts";
import { deliveriesOf } from "#engine/runs/result.ts";
import { startChild } from "#engine/runs/start-child.ts";
import { withRequesterAndChannel } from "#engine/runs/view.ts";
import { followChild } from "#engine/runs/waiting/follow.ts";
import { pageField, pageOfText } from "#engine/tools/paged.ts";
import type { Tool, ToolContext } from "#engine/tools/tool.ts";
import { tool } from "#engine/tools/tool.ts";
import { findingLine } from "#features/review/events.ts";
import { listRepos } from "#machine/git/repos.ts";
import { evidenceOf } from "#machine/workspace/stored-evidence.ts";
import { loadAudience } from "#platform/access/audience.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { findLatestEvent, readEvents } from "#platform/record/read.ts";

const MAX_DEPTH = 2;
const MAX_CHILDREN = 8;

async function depthOf(db: DbClient, parentId: string | null): Promise<number> {
  if (parentId === null) return 0;
  return 1 + (await depthOf(db, (await db.run.findUniqueOrThrow({ where: { id: parentId } })).parentId));
}

/** A run may read only its own thread's child runs, because the requester may see more than the thread's readers. */
async function getChild({ db, run }: ToolContext, id: string): Promise<Run> {
  const audience = { in: READABLE_BY[await loadAudience(db, run.id)] };
  const child = await db.run.findFirst({ where: { id, threadId: run.threadId, parentId: { not: null }, audience } });
  if (!child) throw new AppError("not_found", `There is no child run ${id} in this thread.`);
  return child;
}

async function formatReport(db: DbClient, run: Run): Promise<string> {
  const { id, status, agent, reply, error, warnings } = run;
  const verdict = await findLatestEvent(db, id, "verdict");
  const verdictLines = verdict ? [`${verdict.verdict}: ${verdict.summary}`, ...verdict.findings.map(findingLine)] : [];
  // These come before the reply, whose end may be on a later page.
  const result = resultLines({ deliveries: deliveriesOf(run), evidence: evidenceOf(run), warnings }).map(toPlain);
  return [`${id} (${agent}): ${status}`, error, ...result, ...verdictLines, reply].filter(Boolean).join("\n");
}

/** Returns the repo in an opening such as "in api:". Any other opening of that form, such as "In short:", is prose. */
async function leadingRepoOf(context: ToolContext, text: string): Promise<string | undefined> {
  const { repo } = takeLeadingWords(text);
  return repo && (await listRepos(context)).some(({ name }) => name === repo) ? repo : undefined;
}

const startRun = tool({
  name: "start_run",
  description:
    "Hand some work to another agent, which works beside you and knows only what you tell it. It sees pushed commits, not your checkout. Use follow_run for its answer before you finish.",
  needs: "none",
  input: z.object({
    agent: z.string().trim().describe("explore, review, general, or coding, which pushes to your branch"),
    text: requestSchema.shape.text.describe("The whole request"),
    repo: requestSchema.shape.repo.describe("Another repo than yours to work in"),
  }),
  async run(context, { agent, text, repo }) {
    const { db, run, attempt } = context;
    if ((await depthOf(db, run.parentId)) >= MAX_DEPTH)
      throw new AppError("forbidden", `Child runs go ${MAX_DEPTH} deep at most. Do this yourself.`);
    const parent = await db.run.findUniqueOrThrow({ where: { id: run.id }, include: withRequesterAndChannel });
    const child = await startChild(
      context,
      { ...parent, attempt: attempt.number },
      { agent, text, repo: repo || (await leadingRepoOf(context, text)) },
      {
        copied: { mode: attempt.mode },
        async inTransaction(tx) {
          if ((await tx.run.count({ where: { parentId: run.id } })) > MAX_CHILDREN)
            throw new AppError("forbidden", `A run may start ${MAX_CHILDREN} children at most. Do this yourself.`);
        },
      },
    );
    return { output: `Started ${child.id}.` };
  },
});

const followRun = tool({
  name: "follow_run",
  description: "Wait until a child run ends, and get its answer.",
  needs: "none",
  input: z.object({ id: runId, seconds: z.int().min(1).max(1800).default(600).describe("The longest to wait") }),
  async run(context, { id, seconds }) {
    if (id === context.run.id || id === context.run.parentId)
      throw new AppError("invalid", `${id} cannot end before you.`);
    const { activity } = context.attempt;
    const idleBefore = activity.idleMs;
    await followChild(context, await getChild(context, id), seconds * 1000);
    const report = pageOfText(await formatReport(context.db, await getChild(context, id)), 1);
    const idleMs = activity.idleMs - idleBefore;
    return idleMs > 0 ? { ...report, details: { idleMs } } : report;
  },
});

const readRun = tool({
  name: "read_run",
  description: "Read a child run as it stands: its status, its answer and the steps that it took.",
  needs: "none",
  input: z.object({ id: runId, page: pageField }),
  async run(context, input) {
    const report = await formatReport(context.db, await getChild(context, input.id));
    const events = await readEvents(context.db, input.id, {
      types: ["tool_call", "tool_refused", "approval_requested", "note"],
    });
    return pageOfText(
      [report, "", "Steps:", ...events.flatMap((event) => eventLine(event) ?? [])].join("\n"),
      input.page,
    );
  },
});

export const CHILD_TOOLS: readonly Tool[] = [startRun, followRun, readRun];
