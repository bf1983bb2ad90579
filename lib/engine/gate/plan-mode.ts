// In plan mode the workspace is the thread's own, not a disposable copy. So a command must be known to only read.
import { onlyReads } from "#engine/tools/kinds.ts";
import { formatForReason, refuse, type ToolCall, type Verdict } from "./policy.ts";
import { findPossibleChange } from "./read-only.ts";
import type { Objection } from "./rules/rules.ts";
import type { Findings } from "./shell/findings.ts";

const RULE = "mode:plan";
const ADVICE = "Only reading is allowed until a person approves a plan, which submit_plan sends.";

/** These tools change nothing outside the run. What a subagent or a child run does is decided in its turn. */
const PLANNING_TOOLS = new Set([
  ...["ask_user", "submit_plan", "hand_over", "update_checklist", "submit_verdict"],
  ...["subagent", "plugin_agent", "start_run", "follow_run", "read_run"],
  ...["web_search", "memory_recall", "list_agents", "connector_search"],
]);

/**
 * The variables of a command in plan mode. Even `git status` runs hooks and programs that git's settings name, and a
 * branch can supply both: in a hooks folder, or in a committed folder that looks like a bare repo.
 */
export const PLAN_MODE_VARIABLES = {
  GIT_CONFIG_PARAMETERS: "'safe.bareRepository=explicit' 'core.hooksPath=/dev/null' 'core.fsmonitor=false'",
};

const isFromMcp = (tool: string): boolean => tool.startsWith("mcp__");

/** Refuses a call that may do more than read. `shell` is given for a shell command. */
export function checkPlanMode(tool: string, shell?: Findings): Verdict | undefined {
  if (shell) {
    const change = findPossibleChange(shell);
    if (change === undefined) return undefined;
    const known = "Commands such as ls, cat, grep, find, git log and git diff work, with their arguments written out.";
    return refuse(
      RULE,
      `This run is in plan mode, and \`${formatForReason(change)}\` may change something. ${ADVICE} ${known}`,
    );
  }
  if (onlyReads(tool) || PLANNING_TOOLS.has(tool) || isFromMcp(tool)) return undefined;
  return refuse(RULE, `This run is in plan mode, so it may not use ${tool}. ${ADVICE}`);
}

/** A plan often needs a ticket from an MCP server, but only a person can say whether the call is a read. */
export function planModeObjections({ tool }: ToolCall): Objection[] {
  const reason = `This run is in plan mode, and the gate cannot tell whether ${tool} only reads.`;
  return isFromMcp(tool) ? [{ effect: "ask", rule: RULE, reason, subject: tool }] : [];
}
