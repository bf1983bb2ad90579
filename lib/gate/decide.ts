import type { Tool } from "#core/tool.ts";
import { IDENTITIES, WORKSPACE } from "#core/words.ts";
import { absolutePath } from "#tools/paths.ts";
import { type RunPolicy, refuse, type ToolCall, type Verdict } from "./policy.ts";
import { shellRule } from "./shell/identity.ts";

function identityRule({ tool, input }: ToolCall, needs: Tool["needs"], policy: RunPolicy): Verdict | undefined {
  if (IDENTITIES.indexOf(policy.identity) < IDENTITIES.indexOf(needs)) {
    const why = policy.identity === "none" ? "This agent has no workspace" : "This agent only reads";
    return refuse(`identity:${policy.identity}`, `${why}, so it may not use ${tool}.`);
  }
  const { command } = Object(input);
  return tool === "bash" && typeof command === "string" ? shellRule(command, policy) : undefined;
}

function outsideRule({ tool, input }: ToolCall, { mode }: RunPolicy): Verdict | undefined {
  const { path } = Object(input);
  if (!["edit", "write"].includes(tool) || typeof path !== "string" || mode === "auto" || mode === "bypass")
    return undefined;
  if ([WORKSPACE, "/tmp"].some((folder) => absolutePath(path).startsWith(`${folder}/`))) return undefined;
  return { decision: "ask", rule: "builtin:outside", reason: `${path} is outside the workspace.` };
}

export function decide(call: ToolCall, tool: Pick<Tool, "needs"> | undefined, policy: RunPolicy): Verdict {
  if (!tool) return refuse("unknown-tool", `There is no tool named ${call.tool}.`);
  return identityRule(call, tool.needs, policy) ?? outsideRule(call, policy) ?? { decision: "allow", rule: "default" };
}
