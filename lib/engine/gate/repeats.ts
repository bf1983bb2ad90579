import { isDeepStrictEqual } from "node:util";
import { type CallRef, callKey } from "#core/events.ts";
import type { ToolCall } from "./policy.ts";

type Call = ToolCall & { within?: CallRef };

const conversationOf = ({ within }: Call): string => (within ? callKey(within) : "");

/** Counts identical calls in a row that had the same result, for the run and for each of its subagents. */
export class Repeats {
  private readonly rows = new Map<string, ToolCall & { output: string; count: number }>();

  /**
   * Returns how many identical calls came just before this one. Any other call resets the count, even a refused one.
   */
  before(call: Call): number {
    const row = this.rows.get(conversationOf(call));
    if (row?.tool === call.tool && isDeepStrictEqual(row.input, call.input)) return row.count;
    this.rows.delete(conversationOf(call));
    return 0;
  }

  note(call: Call, output: string): void {
    const count = this.rows.get(conversationOf(call))?.output === output ? this.before(call) + 1 : 1;
    this.rows.set(conversationOf(call), { tool: call.tool, input: call.input, output, count });
  }
}
