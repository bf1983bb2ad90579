import { AppError } from "#core/errors.ts";
import { serialByKey } from "#core/serial.ts";
import type { Standing } from "../budgets.ts";

export interface PlannedCall {
  id: string;
  /** What the call would cost with the longest output that its model allows. */
  maxUsd: number;
  signal: AbortSignal;
}

/**
 * A run's model calls whose cost is not yet saved. Its subagents call in parallel, and no budget counts those calls
 * until they end, so near a budget they take turns.
 */
export class CallsInFlight {
  private readonly calls = new Map<string, { maxUsd: number; ended: PromiseWithResolvers<void> }>();
  private readonly inTurn = serialByKey();

  /** Resolves when the call may be sent. `check` reads the budgets, and rejects if one is used up. */
  admit({ id, maxUsd, signal }: PlannedCall, check: () => Promise<Standing[]>): Promise<void> {
    // A call that moves on to a fallback must not wait for itself.
    this.end(id);
    return this.inTurn("admit", async () => {
      for (;;) {
        // These are listed first, because the check may miss the cost of a call that ends while it runs.
        const others = [...this.calls.values()];
        const unseenUsd = others.reduce((sum, other) => sum + other.maxUsd, 0);
        const standings = await check();
        if (unseenUsd === 0 || standings.every(({ state, leftUsd }) => state === "ok" && leftUsd > unseenUsd)) break;
        await Promise.race(others.map(({ ended }) => ended.promise));
        if (signal.aborted) throw new AppError("conflict", "This model call was cancelled before it was sent.");
      }
      this.calls.set(id, { maxUsd, ended: Promise.withResolvers() });
    });
  }

  end(id: string): void {
    this.calls.get(id)?.ended.resolve();
    this.calls.delete(id);
  }
}
