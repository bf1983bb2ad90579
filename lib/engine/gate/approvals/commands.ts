import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { ofType } from "#core/events.ts";
import { code, lines } from "#core/text.ts";
import { askedLine } from "#core/waiting.ts";
import { requestSchema } from "#engine/runs/request.ts";
import { requireOpenTo } from "#engine/runs/sole-author.ts";
import { mayControl, requireControl, visibleRuns } from "#platform/access/visibility.ts";
import type { Approval, Run } from "#platform/db/generated/client.ts";
import { lockRun } from "#platform/db/run-row.ts";
import { transaction } from "#platform/db/transaction.ts";
import { toEvent } from "#platform/record/read.ts";
import { type ApprovalAnswer, answerApprovalIn } from "./hold.ts";
import { mayBeSecondPerson } from "./second-person.ts";
import { mayAllow, openApprovals } from "./who-answers.ts";

const id = z.string().trim().min(1).describe("The approval's id");

/**
 * A private tool's input is left out of its approval, but nobody should allow a call that they cannot read. So it is read
 * from the record for the requester, and for the second person of an escalated call. A reply in a channel has other
 * readers, so it never shows one.
 */
async function inputFor({ db, actor, channelId }: Context, approval: Approval & { run: Run }): Promise<unknown> {
  const { run, step, callId, input, escalated } = approval;
  const mayRead = run.requesterId === actor.id || (escalated && (await mayBeSecondPerson(db, actor, run)));
  if (!mayRead || channelId || JSON.stringify(input) !== "{}") return input;
  const sameCall = Object.entries({ step, callId }).map(([key, equals]) => ({ data: { path: [key], equals } }));
  const row = await db.event.findFirst({ where: { runId: run.id, type: "tool_call", AND: sameCall } });
  return (row && ofType([toEvent(row, { own: true })], "tool_call")[0]?.input) ?? input;
}

export const listApprovals = command({
  name: "approvals.list",
  summary: "List the calls, questions and plans that are waiting for a person",
  input: z.strictObject({}),
  async run(context) {
    const { db, actor } = context;
    const stored = await db.approval.findMany({
      where: openApprovals(actor),
      include: { run: { include: { requester: true } } },
      orderBy: { id: "asc" },
    });
    const rows = await Promise.all(
      stored.map(async (row) => ({
        ...row,
        input: await inputFor(context, row),
        canAllow: await mayAllow(db, actor, row),
      })),
    );
    return {
      approvals: rows.map(
        ({ run, id, kind, step, callId, tool, input, rule, reason, escalated, createdAt, expiresAt, canAllow }) => ({
          id,
          kind,
          run: run.id,
          requester: run.requester.name,
          step,
          callId,
          tool,
          input,
          rule,
          reason,
          escalated,
          createdAt: createdAt.toISOString(),
          expiresAt: expiresAt.toISOString(),
          canAnswer: mayControl(actor, run),
          canAllow,
        }),
      ),
    };
  },
  text: ({ approvals }) =>
    approvals.length === 0
      ? "Nothing is waiting."
      : lines(approvals.map((approval) => [code(approval.id), " ", code(askedLine(approval)), " ", approval.reason])),
  table: ({ approvals }) =>
    approvals.map((approval) => ({
      id: approval.id,
      kind: approval.kind,
      person: approval.requester,
      since: approval.createdAt,
      asks: askedLine(approval),
    })),
});

/** Only a question takes an answer in words, and it cannot be allowed without one. */
function requireFittingAnswer({ id, kind }: Approval, { status, note }: ApprovalAnswer): void {
  if (status !== "allowed" || (kind === "question") === (note !== undefined)) return;
  throw new AppError(
    "invalid",
    kind === "question"
      ? `${id} is a question. Answer it with \`approvals answer ${id} <text>\`.`
      : `${id} is not a question. Use \`approvals approve ${id}\` or \`approvals deny ${id}\`.`,
  );
}

/** The second half of a double click is not an error. */
function isRepeatedClick({ surface, actor }: Context, stored: Approval, { status, note }: ApprovalAnswer): boolean {
  const isSame = stored.decidedBy === actor.name && stored.status === status && (stored.note ?? "") === (note ?? "");
  return isSame && (surface === "web" || surface === "slack");
}

async function decideApproval(
  context: Context,
  id: string,
  answer: ApprovalAnswer,
): Promise<{ id: string; status: ApprovalAnswer["status"]; onlyOnce?: true }> {
  const { db, actor } = context;
  const approval = await db.approval.findFirst({ where: { id, run: visibleRuns(actor) }, include: { run: true } });
  if (!approval) throw new AppError("not_found", `There is no approval ${id}.`);
  requireControl(actor, approval.run, "answer for");
  requireFittingAnswer(approval, answer);
  const { escalated } = approval;
  if (escalated && answer.status === "allowed" && !(await mayBeSecondPerson(db, actor, approval.run)))
    throw new AppError(
      "forbidden",
      "This call is escalated, so someone other than its requester must allow it, with the runs:write grant. Anyone who has written in its thread counts as a requester. You can only deny it.",
    );
  const onlyOnce = escalated && answer.forThread;
  const forThread = answer.forThread && !escalated && approval.kind === "call";
  // If no server is running, an approval that has run out of time is not yet marked as expired.
  const isExpired = approval.expiresAt <= new Date();
  const given: ApprovalAnswer = isExpired ? { status: "expired" } : { ...answer, by: actor.name, forThread };
  const answered = await transaction(context, async (tx) => {
    if (given.note && (await lockRun(tx, approval.runId))) await requireOpenTo(tx, actor, approval.run);
    return answerApprovalIn(context, tx, approval, given);
  });
  const result = { id, status: answer.status, ...(onlyOnce && { onlyOnce }) };
  if (answered && !isExpired) return result;
  const stored = await db.approval.findUniqueOrThrow({ where: { id } });
  if (isRepeatedClick(context, stored, answer)) return result;
  const { decidedBy } = stored;
  const status = stored.kind === "question" && stored.status === "allowed" ? "answered" : stored.status;
  throw new AppError("conflict", `This is already decided: ${decidedBy ? `${decidedBy} ${status} it` : "it expired"}.`);
}

export const approve = command({
  name: "approvals.approve",
  summary: "Let a held call run, or approve a plan",
  input: z.strictObject({
    id,
    thread: z.boolean().default(false).describe("Allow the same command, path or address for the rest of this thread"),
  }),
  positional: ["id"],
  run: (context, { id, thread }) => decideApproval(context, id, { status: "allowed", forThread: thread }),
  text: ({ id, onlyOnce }) => [
    "Allowed ",
    code(id),
    onlyOnce ? " once: each escalated call needs its own approval." : ".",
  ],
});

export const answerQuestion = command({
  name: "approvals.answer",
  summary: "Answer an agent's question",
  input: z.strictObject({ id, text: requestSchema.shape.text.describe("One of the options, or your own words") }),
  positional: ["id", "text"],
  run: (context, { id, text }) => decideApproval(context, id, { status: "allowed", note: text }),
  text: ({ id }) => ["Answered ", code(id), "."],
});

export const deny = command({
  name: "approvals.deny",
  summary: "Refuse a held call, send a plan back, or decline a question",
  input: z.strictObject({ id, reason: z.string().trim().max(2000).optional().describe("What the model is told") }),
  positional: ["id", "reason"],
  run: (context, { id, reason }) => decideApproval(context, id, { status: "denied", note: reason }),
  text: ({ id }) => ["Denied ", code(id), "."],
});
