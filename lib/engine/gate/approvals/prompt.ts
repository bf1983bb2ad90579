// How a question, a plan or a held call is put to a person in plain text.

import { asFields } from "#core/fields.ts";
import type { Prompt } from "#core/prompt.ts";
import { type Asked, askedLine, planOf, questionOf } from "#core/waiting.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Approval } from "#platform/db/generated/client.ts";

/** What a run is waiting for, as `runs get` shows it. */
export type OpenWait = Asked & { id: string; reason: string; escalated: boolean; expiresAt: string };

/** Returns what a run and its children are waiting for, oldest first. A private tool's input is never stored in it. */
export async function listOpenWaits(db: DbClient, runId: string): Promise<OpenWait[]> {
  const rows: Approval[] = await db.approval.findMany({
    where: { status: "pending", run: { OR: [{ id: runId }, { parentId: runId }] } },
    orderBy: { id: "asc" },
  });
  return rows.map(({ id, kind, tool, input, reason, escalated, expiresAt }) => ({
    ...{ id, kind, tool, input, reason, escalated },
    expiresAt: expiresAt.toISOString(),
  }));
}

/** Returns the whole of what is asked, with the commands that answer it. */
export function describeWait(wait: OpenWait): string {
  const { id, kind, input, reason } = wait;
  if (kind === "call")
    return `${askedLine(wait)}\n${reason} Answer with \`approvals approve ${id}\` or \`approvals deny ${id}\`.`;
  if (kind === "plan")
    return `${planOf(input)}\n\nApprove this plan with \`approvals approve ${id}\`, or send it back with \`approvals deny ${id} <comments>\`.`;
  const { question, options } = questionOf(input);
  const how = `Answer with \`approvals answer ${id} <text>\`, or with the thread's next message.`;
  return [question, ...options.map((option) => `- ${option}`), how].join("\n");
}

/** Returns the prompt for a terminal. There is none for a call that the requester cannot allow, or could not read there. */
export function toPrompt({ id, kind, tool, input, reason, escalated }: OpenWait): Prompt | undefined {
  const [approve, deny, answer] = [
    ["approvals", "approve", id],
    ["approvals", "deny", id],
    ["approvals", "answer", id],
  ];
  if (kind === "question") {
    const { question, options } = questionOf(input);
    const choices = options.map((label, index) => ({
      keys: [String(index + 1)],
      label,
      argv: [...answer, "--", label],
    }));
    return { id, text: question, choices, typed: { hint: "Type your answer", argv: answer } };
  }
  const yes = { keys: ["y", "yes"], argv: approve };
  const no = { keys: ["n", "no"], argv: deny };
  if (kind === "plan") {
    const choices = [
      { ...yes, label: "Approve the plan" },
      { ...no, label: "Send it back" },
    ];
    return { id, text: planOf(input), choices, typed: { hint: "Type comments to send it back", argv: deny } };
  }
  const whole = JSON.stringify(input, null, 2);
  if (escalated || whole === "{}") return undefined;
  const forThread = { keys: ["t"], label: "Allow for this thread", argv: [...approve, "--thread"] };
  const choices = [{ ...yes, label: "Allow once" }, forThread, { ...no, label: "Deny" }];
  // JSON spells out the characters that a terminal would hide, so only a plain command is shown without it.
  const { command, ...rest } = asFields(input);
  const isPlain = typeof command === "string" && /^[ -~]+$/.test(command) && Object.keys(rest).length === 0;
  return {
    id,
    text: `${tool} ${isPlain ? command : whole}\n${reason}`,
    choices,
    typed: { hint: "Type a reason to deny it", argv: deny },
  };
}
