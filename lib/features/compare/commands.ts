import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { code, headline, listText, toPlain } from "#core/text.ts";
import { requestSchema } from "#engine/runs/request.ts";
import { outsideRepos } from "#platform/access/repo-rights.ts";
import { followEvents } from "#platform/record/read.ts";
import { cellsField } from "./cells.ts";
import { type Comparison, comparisonText, loadComparison, trialLine } from "./results.ts";
import { startComparison } from "./start.ts";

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
  async run(context, { cell: cells, check, repeat, wait, ...request }) {
    const id = await startComparison(context, request, { cells, check, repeat });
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
      where: { userId: actor.id, ...outsideRepos(actor.repos.hidden.map(({ name }) => name)) },
      orderBy: { id: "desc" },
      take: 50,
      select: { id: true, request: true },
    }),
  }),
  table: ({ comparisons }) => comparisons.map(({ id, request }) => ({ id, request })),
  text: ({ comparisons }) =>
    listText(comparisons, "No comparisons.", ({ id, request }) => [code(id), " ", headline(request)]),
});
