import { MODES, type Mode } from "#core/constants.ts";
import { type Decision, ofType, type RunEvent } from "#core/events.ts";
import type { Rule } from "#platform/config/blocks/permission.ts";
import { commandGlobs, decide } from "../decide.ts";
import type { RunPolicy, Verdict } from "../policy.ts";

export type PastCall = RunEvent<"tool_call"> & { mode: Mode };

const BY_STRICTNESS: Decision[] = ["allow", "ask", "escalate", "refuse"];

const isLooser = (one: Decision, other: Decision): boolean => BY_STRICTNESS.indexOf(one) < BY_STRICTNESS.indexOf(other);

/** Other decisions, such as a refusal for the agent's identity, come before the rules, so no draft changes them. */
const isFromRules = (rule: string): boolean => /^(default$|(config|repo|builtin|mode|approval):)/.test(rule);

/** Returns a run's calls, each with the mode that the run was in. `last` is the run's mode now. */
export function withModes(events: RunEvent[], last: Mode): PastCall[] {
  const changes = ofType(events, "mode_changed");
  // Records from 0.1.0 have the forge tools under their old names, which rules can no longer use.
  const calls = ofType(events, "tool_call").map((call) => ({ ...call, tool: call.tool.replace(/^github_/, "forge_") }));
  // A change overwrites the mode that the run began in, which then shows only in the calls that it allowed.
  const early = calls.filter(({ seq }) => seq < (changes[0]?.seq ?? 0));
  const shown = MODES.find((mode) => early.some(({ rule }) => rule === `mode:${mode}`));
  const first = changes.length === 0 ? last : (shown ?? "default");
  return calls.map((call) => ({ ...call, mode: changes.findLast(({ seq }) => seq < call.seq)?.mode ?? first }));
}

/**
 * Decides a recorded call again under draft rules. Returns the verdict if it differs, and "unknown" if the record is
 * not enough to tell.
 */
export async function redecide(
  call: PastCall,
  run: Pick<RunPolicy, "identity" | "branch" | "rules">,
  loadRepoRules: () => Promise<readonly Rule[] | undefined>,
): Promise<Verdict | "same" | "unknown"> {
  const { decision: was, rule, mode } = call;
  if (!isFromRules(rule)) return "same";
  const repeats = /^builtin:repeat|^\w+:doom_loop:/.test(rule) ? Number.POSITIVE_INFINITY : 0;
  const decideWith = (repoRules: readonly Rule[]): Verdict =>
    decide(call, { needs: "none" }, { ...run, mode, repeats, repoRules });

  let verdict = decideWith([]);
  if (isLooser(verdict.decision, was)) {
    if (rule.startsWith("repo:")) return "same";
    // The rule may have matched a file behind a glob, and the record does not list those files.
    const stillStands =
      rule === "builtin:env" ||
      run.rules.some(({ tool, pattern, effect }) => effect !== "allow" && rule === `config:${tool}:${pattern}`);
    if (stillStands && /^(builtin:env|config:(read|edit):)/.test(rule) && commandGlobs(call).length > 0)
      return "unknown";
    // The record names only the rule that won, so one of the repo's may have been behind it.
    const repoRules = await loadRepoRules();
    if (!repoRules) return "unknown";
    verdict = decideWith(repoRules);
  }
  const isRemembered = rule === "approval:thread" && verdict.decision === "ask";
  return verdict.decision === was || isRemembered || !isFromRules(verdict.rule) ? "same" : verdict;
}
