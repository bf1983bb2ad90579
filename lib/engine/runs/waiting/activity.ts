import { type CallRef, callKey } from "#core/events.ts";

type Call = CallRef & { within?: CallRef };

/** A call that is following a child run while that run waits for a person. */
export type Following = CallRef & { child: string };

/** Tracks an attempt's calls, to tell when it is idle: it is doing nothing but wait for a person. */
export class Activity {
  readonly following: Set<Following> = new Set();
  private readonly running = new Set<Call>();
  private readonly held = new Set<Call>();
  private idle?: { since: number; ended: AbortController };
  private pastIdleMs = 0;
  private listener?: (ended: AbortSignal) => void;

  /** How long the attempt has been idle in all. */
  get idleMs(): number {
    return this.pastIdleMs + (this.idle ? Date.now() - this.idle.since : 0);
  }

  /** Whether a subagent is waiting. Its conversation cannot be resumed from the record. */
  get holdsSubagent(): boolean {
    return [...this.held].some(({ within }) => within);
  }

  /** Calls the listener each time the attempt becomes idle, with a signal that aborts when it no longer is. */
  onIdle(listener: (ended: AbortSignal) => void): void {
    this.listener = listener;
  }

  whileRunning<Result>(call: Call, work: Promise<Result>): Promise<Result> {
    return this.track(this.running, call, work);
  }

  whileHeld<Result>(call: Call, wait: Promise<Result>): Promise<Result> {
    return this.track(this.held, call, wait);
  }

  whileFollowing<Result>(call: Following, wait: Promise<Result>): Promise<Result> {
    return this.track(this.following, call, wait);
  }

  private track<Item, Result>(calls: Set<Item>, call: Item, work: Promise<Result>): Promise<Result> {
    calls.add(call);
    this.update();
    return work.finally(() => {
      calls.delete(call);
      this.update();
    });
  }

  private update(): void {
    // The call that started a subagent is only waiting too, while that subagent's call is held.
    const blocked = new Set([...[...this.held].flatMap(({ within }) => within ?? []), ...this.following].map(callKey));
    const isIdle =
      this.held.size + this.following.size > 0 && [...this.running].every((call) => blocked.has(callKey(call)));
    if (isIdle && !this.idle) {
      this.idle = { since: Date.now(), ended: new AbortController() };
      this.listener?.(this.idle.ended.signal);
    } else if (!isIdle && this.idle) {
      this.pastIdleMs = this.idleMs;
      this.idle.ended.abort();
      this.idle = undefined;
    }
  }
}
