import type { Attempt } from "./attempt.ts";

/** The limit on compactions that are at most one step apart. */
const MAX_IN_A_ROW = 4;
/** The limit on steps that fill the whole context window, whether or not the harness compacts. */
const MAX_FULL_STEPS = 6;

/** Fails a run whose conversation does not get shorter, before it spends its whole limit on summaries. */
export function watchCompaction(attempt: Attempt): void {
  const { run } = attempt;
  let inARow = 0;
  let fullSteps = 0;
  let lastWasFull = false;
  const stepsSince = new Set<string>();

  attempt.observe((event) => {
    if ((event.type === "text" || event.type === "tool_call") && !event.within) stepsSince.add(event.step);
    if (event.type === "compaction") {
      inARow = stepsSince.size > 1 ? 1 : inARow + 1;
      stepsSince.clear();
    }
    if (event.type === "model_call" && event.status < 300) {
      const { input, cacheRead, cacheWrite } = event.usage;
      const isFull = input + cacheRead + cacheWrite >= run.model.card.context;
      // A single smaller call does not reset the count, because it may be the call that writes the summary.
      fullSteps = isFull ? fullSteps + 1 : lastWasFull ? fullSteps : 0;
      lastWasFull = isFull;
    }
    if (inARow >= MAX_IN_A_ROW || fullSteps >= MAX_FULL_STEPS)
      attempt.fail(
        `Compaction is not making room: ${run.model.id} keeps reporting that its ${run.model.card.context}-token window is full. Check the model's \`context\` and the ${run.harness}.compaction settings.`,
      );
  });
}
