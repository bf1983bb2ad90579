// In plan mode the workspace is the thread's own, not a disposable copy. So a command must be known to only read.
import { isUnder } from "#core/paths.ts";
import { onlyReads } from "#engine/tools/kinds.ts";
import { formatForReason, refuse, type ToolCall, type Verdict } from "./policy.ts";
import type { Objection } from "./rules/rules.ts";
import type { Findings, SimpleCommand } from "./shell/findings.ts";

const RULE = "mode:plan";
const ADVICE = "Only reading is allowed until a person approves your plan.";

/** These tools change nothing outside the run. What a subagent or a child run does is decided in its turn. */
const PLANNING_TOOLS = new Set([
  ...["ask_user", "submit_plan", "hand_over", "update_checklist", "submit_verdict"],
  ...["subagent", "plugin_agent", "start_run", "follow_run", "read_run"],
  ...["web_search", "memory_recall", "list_agents", "connector_search"],
]);

const isFromMcp = (tool: string): boolean => tool.startsWith("mcp__");

const READING_COMMANDS = [
  /^(ls|cat|head|tail|wc|grep|egrep|rg|find|stat|du|df|diff|cmp|sort|cut|tr|nl|tac|comm|jq|od|xargs|timeout)( |$)/,
  /^(cd|pushd|popd|pwd|echo|printf|true|false|test|\[|which|type|basename|dirname|realpath|readlink|sleep)( |$)/,
  /^(tree|uniq|file)( -[acdfL]\w*( \d+)?)*( [^- ]\S*)?$/,
  /^sed -n [\d,$;p]+( [^- ]\S*)*$/,
  /^git( --no-pager| -C \S+)* (status|log|show|diff|blame|grep|shortlog|describe|ls-files|ls-tree|cat-file)( |$)/,
  /^git( --no-pager| -C \S+)* (rev-parse|rev-list|merge-base|show-ref|for-each-ref|stash list)( |$)/,
  /^git( --no-pager| -C \S+)* (branch|tag|remote)( (-[arvl]+|--all|--list|--show-current))*$/,
];

/** Options with which one of those programs writes a file or starts another program. */
const WRITING_OPTIONS = [
  /^find .*-(delete|fprint|fls)/,
  /^sort( .*)? (-\w*o|--o|--comp)/,
  /^rg .*--(pre|hostname-bin)\b/,
  /^git .* (--output|--ext-diff|--open|-O)/,
];

/** These variables choose the program that runs. */
const PROGRAM_VARIABLE = /\b(PATH|BASH_ENV|PAGER|GIT_\w+|LD_\w+|RIPGREP_\w+)\+?=/;

function isReading({ text }: SimpleCommand): boolean {
  return READING_COMMANDS.some((known) => known.test(text)) && !WRITING_OPTIONS.some((option) => option.test(text));
}

function findChange(command: string, { commands, writes }: Findings): string | undefined {
  const write = writes.find(({ path }) => !isUnder("/tmp", path) && !isUnder("/dev", path));
  return write?.by ?? commands.find((simple) => !isReading(simple))?.text ?? PROGRAM_VARIABLE.exec(command)?.[0];
}

/** Refuses a call that may do more than read. `shell` is given for a shell command. */
export function checkPlanMode(tool: string, shell?: { command: string; findings: Findings }): Verdict | undefined {
  if (shell) {
    const change = findChange(shell.command, shell.findings);
    if (!change) return undefined;
    const known = "Commands such as ls, cat, grep, find, git log and git diff work.";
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
