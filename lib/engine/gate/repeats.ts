import { isDeepStrictEqual } from "node:util";
import { type CallRef, callKey } from "#core/events.ts";
import type { ToolCall } from "./policy.ts";

type Call = ToolCall & { within?: CallRef };

const conversationOf = ({ within }: Call): string => (within ? callKey(within) : "");

/** Counts identical calls in a row that had the same result, for the run and for each of its subagents. */
export class RepeatCounter {
  private readonly streaks = new Map<string, ToolCall & { output: string; count: number }>();

  /**
   * Returns how many identical calls came just before this one. Any other call resets the count, even a refused one.
   */
  countBefore(call: Call): number {
    const streak = this.streaks.get(conversationOf(call));
    if (streak?.tool === call.tool && isDeepStrictEqual(streak.input, call.input)) return streak.count;
    this.streaks.delete(conversationOf(call));
    return 0;
  }

  record(call: Call, output: string): void {
    const count = this.streaks.get(conversationOf(call))?.output === output ? this.countBefore(call) + 1 : 1;
    this.streaks.set(conversationOf(call), { tool: call.tool, input: call.input, output, count });
  }
}
