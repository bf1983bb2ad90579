import type { Identity, Mode } from "#core/words.ts";

/** What the gate knows about the run that is calling. */
export interface RunPolicy {
  identity: Identity;
  branch: string | null;
  mode: Mode;
}

export interface ToolCall {
  /** In the record's vocabulary. */
  tool: string;
  input: unknown;
}

export type Verdict =
  { decision: "allow"; rule: string; reason?: string } | { decision: "ask" | "refuse"; rule: string; reason: string };

export const refuse = (rule: string, reason: string): Verdict => ({ decision: "refuse", rule, reason });
