import { type Mode, WORKSPACE } from "#core/constants.ts";
import { asFields } from "#core/fields.ts";
import { absolutePath } from "#engine/tools/paths.ts";
import type { Tool } from "#engine/tools/tool.ts";
import { checkShellIdentity, checkToolIdentity } from "./identity/identity.ts";
import { checkPlanMode, planModeObjections } from "./plan-mode.ts";
import { inWorkspace, type RunPolicy, refuse, type ToolCall, type Verdict } from "./policy.ts";
import { globsIn } from "./rules/globs.ts";
import { findObjections, type Objection } from "./rules/rules.ts";
import { collectSubjects, touchedPaths } from "./rules/subjects.ts";
import { analyseShell } from "./shell/analyse.ts";
import { Findings, UnreadableCommandError } from "./shell/findings.ts";

const MAX_REASONS = 5;

/** Returns whether this mode lets the call run where a rule would ask for approval. */
export function modeApproves(mode: Mode, call: ToolCall): boolean {
  if (mode !== "accept-edits") return mode === "auto" || mode === "bypass";
  return (call.tool === "edit" || call.tool === "write") && touchedPaths(call).every(inWorkspace);
}

function applyMode(call: ToolCall, objections: Objection[], mode: Mode): Verdict {
  const denial = objections.find(({ effect }) => effect === "deny");
  const escalations = objections.filter(({ effect }) => effect === "escalate");
  const first = denial ?? escalations[0] ?? objections[0];
  if (!first) return { decision: "allow", rule: "default" };
  if (denial && mode !== "bypass") return refuse(denial.rule, denial.reason);
  const areEdits = mode === "accept-edits" && objections.every(({ isEdit }) => isEdit);
  const isLifted = escalations.length > 0 ? mode === "bypass" : areEdits || modeApproves(mode, call);
  if (isLifted) return { decision: "allow", rule: `mode:${mode}`, reason: first.reason };

  const reasons = [...new Set([...escalations, ...objections].map(({ reason }) => reason))];
  const more = reasons.length > MAX_REASONS ? [`There are ${reasons.length - MAX_REASONS} more.`] : [];
  return {
    decision: escalations.length > 0 ? "escalate" : "ask",
    rule: first.rule,
    reason: [...reasons.slice(0, MAX_REASONS), ...more].join(" "),
    about: [...new Set(objections.map(({ rule, subject }) => `${rule} ${subject}`))],
  };
}

function readShell({ tool, input }: ToolCall): Findings | UnreadableCommandError | undefined {
  const { command, workdir } = asFields(input);
  if (tool !== "bash" || typeof command !== "string") return undefined;
  return analyseShell(command, typeof workdir === "string" ? absolutePath(workdir) : WORKSPACE);
}

/** Returns the paths that a shell command reads or writes. */
export function commandFiles(call: ToolCall): string[] {
  const shell = readShell(call);
  return shell instanceof Findings ? shell.files.map(({ path }) => path) : [];
}

/** Returns the globs among the paths that a shell command reads or writes. */
export function commandGlobs(call: ToolCall): string[] {
  const shell = readShell(call);
  return shell instanceof Findings ? globsIn(shell.files) : [];
}

/**
 * Builds the refusal message for the model. It says that nothing ran, because models tend to assume that a command ran
 * up to the refused part.
 */
export function explainRefusal(call: ToolCall, reason: string): string {
  if (call.tool !== "bash") return reason;
  const shell = readShell(call);
  const hasParts = shell instanceof Findings && shell.commands.filter(({ incidental }) => !incidental).length > 1;
  const effect = hasParts && shell.commits ? "no commit was made and no file was changed" : "no file was changed";
  return `${reason}\nNothing in this command ran.${hasParts ? ` That goes for every part of it, so ${effect}.` : ""}`;
}

/** Decides a tool call by checking the agent's identity, then the rules, then the run's mode. */
export function decide(call: ToolCall, tool: Pick<Tool, "needs"> | undefined, policy: RunPolicy): Verdict {
  if (!tool) return refuse("unknown-tool", `There is no tool named ${call.tool}.`);
  const forbidden = checkToolIdentity(call.tool, tool.needs, policy);
  if (forbidden) return forbidden;

  const shell = readShell(call);
  if (shell instanceof UnreadableCommandError) return refuse(shell.rule, shell.message);
  const isPlanning = policy.mode === "plan";
  const refusal = (shell && checkShellIdentity(shell, policy)) ?? (isPlanning && checkPlanMode(call.tool, shell));
  if (refusal) return refusal;
  const objections = findObjections(call, collectSubjects(call, shell, policy), policy);
  return applyMode(call, isPlanning ? [...objections, ...planModeObjections(call)] : objections, policy.mode);
}
