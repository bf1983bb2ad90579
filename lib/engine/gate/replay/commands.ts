import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import { callLine } from "#core/call-line.ts";
import { type Context, command } from "#core/command.ts";
import type { Decision } from "#core/events.ts";
import { describeReplay } from "#core/replay.ts";
import { code, lines } from "#core/text.ts";
import { refreshMirror } from "#machine/git/mirror.ts";
import { getNamedRepo, getRepo } from "#machine/git/repos.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { Rule } from "#platform/config/blocks/permission.ts";
import { readDraft } from "#platform/config/rules-text.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { modeOf, presetOf } from "#platform/db/run-row.ts";
import { readEvents } from "#platform/record/read.ts";
import { formatForReason } from "../policy.ts";
import { loadRepoRules } from "../rules/repo.ts";
import { type PastCall, redecide, withModes } from "./redecide.ts";

export const DEFAULT_CALLS = 2000;
const MAX_CALLS = 20_000;
const RUNS_PER_PAGE = 100;

export interface ChangedCall {
  run: string;
  /** The `seq` of the call's `tool_call` event. */
  seq: number;
  was: Decision;
  now: Decision;
  call: string;
  /** The rule behind the new decision. */
  rule: string;
  at: string;
}

/** Yields the calls of the runs that the actor may see, from the newest run back. */
async function* pastCalls(
  { db, actor }: Context,
  repo: string | undefined,
): AsyncGenerator<{ run: Run; call: PastCall }> {
  let before: string | undefined;
  do {
    const runs = await db.run.findMany({
      where: { ...visibleRuns(actor), repo, id: { lt: before }, events: { some: { type: "tool_call" } } },
      orderBy: { id: "desc" },
      take: RUNS_PER_PAGE,
    });
    for (const run of runs) {
      const events = await readEvents(db, run.id, { types: ["tool_call", "mode_changed"] });
      for (const call of withModes(events, modeOf(run)).reverse()) yield { run, call };
    }
    before = runs.at(RUNS_PER_PAGE - 1)?.id;
  } while (before);
}

/** Returns a function that reads each repo's own rules once. It returns undefined for a repo that cannot be read. */
function repoRulesReader(context: Context): (repo: string | null) => Promise<Rule[] | undefined> {
  const known = new Map<string, Rule[] | undefined>();
  const read = async (repo: string): Promise<Rule[]> =>
    loadRepoRules(await refreshMirror(context, await getRepo(context, repo), context.signal));
  return async (repo) => {
    if (repo === null) return [];
    if (!known.has(repo)) known.set(repo, await read(repo).catch(() => undefined));
    return known.get(repo);
  };
}

export const draftField = z
  .union([z.string(), z.record(z.string(), z.unknown()), z.array(z.unknown())], "give the draft's permission block")
  .describe("The draft: a permission block, which replaces the one in force. It may be YAML or JSON text");

export const replay = command({
  name: "gate.replay",
  summary: "List the past calls that draft rules would decide differently",
  input: z.strictObject({
    permission: draftField,
    repo: z.string().trim().min(1).optional().describe("Only the runs in this repo"),
    limit: z.int().min(1).max(MAX_CALLS).default(DEFAULT_CALLS).describe("How many of the latest calls to try"),
  }),
  positional: ["permission"],
  stdin: "permission",
  // The output quotes calls from the requester's private runs.
  secret: true,
  async run(context, { permission, repo, limit }) {
    const rules = readDraft(permission);
    const only = repo && (await getNamedRepo(context, repo)).name;
    const readRepoRules = repoRulesReader(context);
    const changed: ChangedCall[] = [];
    const counts = { calls: 0, unknown: 0, truncated: false };
    for await (const { run, call } of pastCalls(context, only)) {
      counts.truncated = counts.calls === limit;
      if (counts.truncated) break;
      counts.calls++;
      // Parsing thousands of commands in one go would stall every live run on this node.
      await setImmediate(undefined, { signal: context.signal });
      const policy = { identity: presetOf(run).identity, branch: run.branch, rules };
      const verdict = await redecide(call, policy, () => readRepoRules(run.repo));
      if (verdict === "unknown") counts.unknown++;
      if (typeof verdict === "string") continue;
      const { seq, decision: was, at } = call;
      changed.push({
        run: run.id,
        seq,
        was,
        now: verdict.decision,
        call: formatForReason(callLine(call)),
        rule: verdict.rule,
        at,
      });
    }
    return { changed, ...counts };
  },
  text: (result) =>
    lines([
      ...result.changed.map(({ run, seq, was, now, call }) => [
        `${was} → ${now} `,
        code(call),
        ` (${run}, event ${seq})`,
      ]),
      describeReplay(result),
    ]),
});
