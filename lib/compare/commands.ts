import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { code, headline, lines, toPlain } from "#core/text.ts";
import type { RunPolicy } from "#gate/policy.ts";
import { followEvents } from "#record/read.ts";
import { choose } from "#runs/choose.ts";
import { type RunOptions, requestSchema } from "#runs/request.ts";
import { submit } from "#runs/submit.ts";
import { cellsField } from "./cells.ts";
import { requireRunnable } from "./check.ts";
import { type Comparison, comparisonText, loadComparison, trialLine } from "./results.ts";

const MAX_REPEAT = 10;

async function untilDone(context: Context, started: Comparison): Promise<Comparison> {
  const all = started.cells.flatMap(({ id, trials }) => trials.map(({ run }) => ({ cell: id, runId: run.id })));
  context.progress?.(`Started ${all.length} runs: ${started.url}`);
  let ended = 0;
  async function follow({ cell, runId }: (typeof all)[number]): Promise<void> {
    await followEvents(context, runId, () => {}, { types: [], signal: context.signal });
    const { cells } = await loadComparison(context, started.id);
    const trial = cells.flatMap(({ trials }) => trials).find(({ run }) => run.id === runId);
    if (trial) context.progress?.(`[${++ended}/${all.length}] ${toPlain(trialLine(cell, trial))}`);
  }
  await Promise.all(all.map(follow));
  return loadComparison(context, started.id);
}

export const compareRuns = command({
  name: "compare",
  summary: "Run one request on several harnesses and models, side by side",
  input: requestSchema.pick({ text: true, repo: true, agent: true, effort: true, mode: true }).extend({
    cell: cellsField,
    check: z
      .string()
      .trim()
      .min(1)
      .max(10_000)
      .optional()
      .describe("A command that must exit 0 in the workspace once the model is done"),
    repeat: z.int().min(1).max(MAX_REPEAT).default(1).describe("How many runs in each cell"),
    wait: z.boolean().default(false).describe("Answer when every run has ended"),
  }),
  positional: ["text"],
  stdin: "text",
  startsRuns: true,
  async run(given, { cell: cells, check, repeat, wait, ...request }) {
    // A channel's settings, and its readers, have no part in a comparison.
    const context = { ...given, channelId: undefined };
    const plans = cells.map(({ id, harness, model }) => ({
      id,
      request: { ...request, model },
      options: { harness: { value: harness, scope: "user" } } satisfies RunOptions,
    }));
    // Every cell is checked before any starts, so a typo in the last costs nothing.
    const [first] = await Promise.all(
      plans.map((plan) => choose(context, plan.request, plan.options, { channel: null, repo: null })),
    );
    if (check && first)
      requireRunnable(check, {
        identity: first.preset.identity as RunPolicy["identity"],
        mode: first.mode as RunPolicy["mode"],
        rules: context.config.current.permission,
      });
    if (context.features.some(({ workflows }) => workflows?.[first?.preset.base ?? ""])) {
      throw new Fault("invalid", `The ${first?.agent} agent has no model of its own to compare. Use coding or review.`);
    }

    const { id } = await context.db.comparison.create({
      data: { id: newId("cmp"), userId: context.actor.id, request: request.text, repo: first?.repo, check },
    });
    for (const plan of Array.from({ length: repeat }, () => plans).flat()) {
      await submit(context, plan.request, {
        ...plan.options,
        alongside: async (tx, runId) =>
          void (await tx.trial.create({ data: { runId, comparisonId: id, cell: plan.id } })),
      });
    }
    const started = await loadComparison(context, id);
    return wait ? untilDone(context, started) : started;
  },
  text: comparisonText,
});

export const getComparison = command({
  name: "comparisons.get",
  summary: "Show a comparison's results",
  input: z.strictObject({ id: z.string().trim() }),
  positional: ["id"],
  run: (context, { id }) => loadComparison(context, id),
  text: comparisonText,
});

export const listComparisons = command({
  name: "comparisons.list",
  summary: "List your newest comparisons",
  input: z.strictObject({}),
  run: async ({ db, actor }) => ({
    comparisons: await db.comparison.findMany({
      where: { userId: actor.id },
      orderBy: { id: "desc" },
      take: 50,
      select: { id: true, request: true },
    }),
  }),
  text: ({ comparisons }) =>
    comparisons.length === 0
      ? "No comparisons."
      : lines(comparisons.map(({ id, request }) => [code(id), " ", headline(request)])),
});
