import { callLine } from "#core/call-line.ts";
import type { Context } from "#core/command.ts";
import { OTHER_REPOS, WORKSPACE } from "#core/constants.ts";
import { callKey, needsApproval, ofType, type RunEvent } from "#core/events.ts";
import { asFields } from "#core/fields.ts";
import { isUnder } from "#core/paths.ts";
import { headline } from "#core/text.ts";
import { analyseShell } from "#engine/gate/shell/analyse.ts";
import { UNKNOWN } from "#engine/gate/shell/expansion.ts";
import { Findings } from "#engine/gate/shell/findings.ts";
import type { RunRow } from "#engine/runs/view.ts";
import { onlyReads } from "#engine/tools/kinds.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import { toEvent } from "#platform/record/read.ts";

const MAX_EFFECTS = 30;

/** These tools act only inside the thread. Any other may act outside it, so a new tool is listed until it is added here. */
const STAYS_INSIDE =
  /^(edit|write|task|subagent|update_checklist|ask_user|submit_plan|add_repo|web_search|browser|preview|share_file|follow_run|\w+_(recall|list|search))$/;

/** For a shell command, this names only the parts that act outside, which may come at the end of a long script. */
function effectsOfCall(call: RunEvent<"tool_call">): string[] {
  const { tool, input } = call;
  if (tool !== "bash") return onlyReads(tool) || STAYS_INSIDE.test(tool) ? [] : [callLine(call)];
  const shell = analyseShell(String(asFields(input).command), WORKSPACE);
  return (shell instanceof Findings ? shell.acts : []).map(({ by, args, cwd }) => {
    const place = isUnder(OTHER_REPOS, cwd) ? ` (in ${cwd})` : "";
    return headline(`${[by, ...args.words].join(" ")}${place}`.replaceAll(UNKNOWN, "…"), 160);
  });
}

/** Describes what these events of one run did outside its sandbox, in order. */
export function effectsIn(events: readonly RunEvent[]): string[] {
  const released = new Set(ofType(events, "call_released").map(callKey));
  return ofType(events, "tool_call").flatMap((event) => {
    const ran = needsApproval(event.decision) ? released.has(callKey(event)) : event.decision === "allow";
    return ran ? effectsOfCall(event) : [];
  });
}

/** A person or `ship` can open a pull request without any call, so these are not read from the record. */
async function pullsAfter({ db, actor }: Context, run: RunRow, seq: number): Promise<string[]> {
  const { at } = await db.event.findFirstOrThrow({ where: { runId: run.id, seq }, select: { at: true } });
  const pulls = await db.pullRequest.findMany({
    where: { threadId: run.threadId, createdAt: { gt: at }, run: { history: run.history, AND: visibleRuns(actor) } },
    orderBy: { createdAt: "asc" },
  });
  return pulls.map(({ number, url }) => `Pull request #${number}: ${url}`);
}

/** Lists what a thread did outside after a call, in that run and in later ones. A fork cannot undo these. */
export async function effectsAfter(context: Context, run: RunRow, seq: number): Promise<string[]> {
  const { db, actor } = context;
  const later = await db.run.findMany({
    where: { history: run.history, id: { gte: run.id }, AND: visibleRuns(actor) },
    select: { id: true, audience: true, endedAt: true },
    orderBy: { id: "asc" },
  });
  const effects: string[] = [];
  for (const { id, audience, endedAt } of later) {
    const type = { in: ["tool_call", "call_released"] };
    const where = { runId: id, type, seq: { gt: id === run.id ? seq : 0 } };
    const rows = await db.event.findMany({ where, orderBy: { seq: "asc" } });
    effects.push(...effectsIn(rows.map((row) => toEvent(row))));
    if (endedAt && audience !== "thread") effects.push(`The reply of ${id}, which goes to the forge`);
  }
  const more = effects.length - MAX_EFFECTS;
  const rest = more > 0 ? [`and ${more} more`] : [];
  return [...effects.slice(0, MAX_EFFECTS), ...rest, ...(await pullsAfter(context, run, seq))];
}
