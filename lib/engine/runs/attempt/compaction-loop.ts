import type { Attempt } from "./attempt.ts";

/** Compactions with no more than one step between each and the next. */
const MAX_IN_A_ROW = 4;
/** Steps that filled the whole window, whether or not the harness found anything to compact. */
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
      // One call with room may be the summary's own.
      fullSteps = isFull ? fullSteps + 1 : lastWasFull ? fullSteps : 0;
      lastWasFull = isFull;
    }
    if (inARow >= MAX_IN_A_ROW || fullSteps >= MAX_FULL_STEPS)
      attempt.fail(
        `Compaction is not making room: ${run.model.id} keeps reporting that its ${run.model.card.context}-token window is full. Check the model's \`context\` and the ${run.harness}.compaction settings.`,
      );
  });
}
