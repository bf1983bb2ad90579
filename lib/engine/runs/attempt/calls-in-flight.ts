import { setTimeout as sleep } from "node:timers/promises";
import { AppError } from "#core/errors.ts";
import { serialByKey } from "#core/serial.ts";
import type { Standing } from "../budgets.ts";

/** How often a call that waits for another run's calls looks at the budgets again. */
const RECHECK_MS = 500;

export interface PlannedCall {
  id: string;
  /** What the call would cost with the longest output that its model allows. */
  maxUsd: number;
  signal: AbortSignal;
}

/**
 * A run's model calls whose cost is not yet saved. A run may pass a budget by one call, but its subagents call in
 * parallel. So it reserves the highest cost of all calls but the newest, where every run on every node can see it.
 */
export class CallsInFlight {
  private readonly calls = new Map<string, { maxUsd: number; ended: PromiseWithResolvers<void> }>();
  private readonly inTurn = serialByKey();
  private readonly saveReservation: (usd: number) => Promise<void>;
  private reservedUsd = 0;
  /** True while a call is being checked or is about to be sent, when it already counts as the newest. */
  private isAdmitting = false;

  constructor(saveReservation: (usd: number) => Promise<void>) {
    this.saveReservation = saveReservation;
  }

  /** Resolves when the call may be sent. `check` reads the budgets, and rejects if one is used up. */
  admit({ id, maxUsd, signal }: PlannedCall, check: () => Promise<Standing[]>): Promise<void> {
    // A call that moves on to a fallback must not wait for itself.
    this.forget(id);
    return this.inTurn("admit", async () => {
      for (;;) {
        const others = [...this.calls.values()].map(({ ended }) => ended.promise);
        try {
          this.isAdmitting = true;
          // Reserving comes first, so that of two runs that check at once, at least one sees the other.
          await this.reserve();
          if ((await check()).every(({ leftUsd, reservedUsd }) => leftUsd > reservedUsd))
            return void this.calls.set(id, { maxUsd, ended: Promise.withResolvers() });
        } finally {
          this.isAdmitting = false;
          await this.reserve();
        }
        await Promise.race([...others, sleep(RECHECK_MS)]);
        if (signal.aborted) throw new AppError("conflict", "This model call was cancelled before it was sent.");
      }
    });
  }

  /** Call this once a call's cost is saved, or once it has failed. */
  end(id: string): Promise<void> {
    this.forget(id);
    return this.reserve();
  }

  private forget(id: string): void {
    this.calls.get(id)?.ended.resolve();
    this.calls.delete(id);
  }

  /** A run that makes one call at a time reserves nothing, so this writes nothing for it. */
  private reserve(): Promise<void> {
    return this.inTurn("reserve", async () => {
      const covered = [...this.calls.values()].slice(0, this.isAdmitting ? undefined : -1);
      const usd = covered.reduce((sum, { maxUsd }) => sum + maxUsd, 0);
      if (usd !== this.reservedUsd) await this.saveReservation(usd);
      this.reservedUsd = usd;
    });
  }
}
