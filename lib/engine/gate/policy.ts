import { type Identity, type Mode, OTHER_REPOS, WORKSPACE } from "#core/constants.ts";
import { isUnder } from "#core/paths.ts";
import { headline } from "#core/text.ts";
import type { WaitKind } from "#core/waiting.ts";
import type { Rule } from "#platform/config/blocks/permission.ts";
import { UNKNOWN } from "./shell/expansion.ts";

/** One of a thread's repos other than the run's own. */
export interface OtherRepoPolicy {
  /** Where it is checked out. */
  path: string;
  branch: string;
  rules: readonly Rule[];
}

/** What the gate knows about the run that is calling. */
export interface RunPolicy {
  identity: Identity;
  branch: string | null;
  mode: Mode;
  /** The rules from config.yaml. */
  rules: readonly Rule[];
  repoRules: readonly Rule[];
  otherRepos?: readonly OtherRepoPolicy[];
  /** How many times in a row this exact call has just been made with the same result. */
  repeats: number;
  /** The files in the sandbox that each of a command's globs matches. */
  globs?: ReadonlyMap<string, readonly string[]>;
}

export interface ToolCall {
  /** The tool's name as the record stores it, whichever harness made the call. */
  tool: string;
  input: unknown;
}

export interface ApprovalQuestion {
  /** `escalate` asks someone other than the requester. */
  decision: "ask" | "escalate";
  /** Left out for a call that a rule holds. */
  kind?: WaitKind;
  rule: string;
  reason: string;
  /** The subjects that need approval. An approval for the whole thread covers exactly these. */
  about: string[];
}

export type Verdict =
  | { decision: "allow"; rule: string; reason?: string }
  | { decision: "refuse"; rule: string; reason: string }
  | ApprovalQuestion;

/** Shortens text from a command to one line that can be shown in a reason. */
export const formatForReason = (text: string, length = 200): string =>
  headline(text.replaceAll(UNKNOWN, "…").replace(/\s+/g, " "), length);

export const refuse = (rule: string, reason: string): Verdict => ({
  decision: "refuse",
  rule,
  reason: formatForReason(reason, 1000),
});

/** Whether a path is in any of the run's checkouts. */
export const inWorkspace = (path: string): boolean => isUnder(WORKSPACE, path) || isUnder(OTHER_REPOS, path);
