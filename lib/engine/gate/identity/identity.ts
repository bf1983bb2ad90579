import { IDENTITIES, type Identity } from "#core/constants.ts";
import { inWorkspace, type RunPolicy, refuse, type Verdict } from "../policy.ts";
import type { Findings } from "../shell/findings.ts";
import { isGenerated } from "../shell/generated.ts";
import { describeForbiddenPush, isLocalPush } from "./push.ts";

export function checkToolIdentity(tool: string, needs: Identity, { identity }: RunPolicy): Verdict | undefined {
  if (IDENTITIES.indexOf(identity) >= IDENTITIES.indexOf(needs)) return undefined;
  const why = identity === "none" ? "This agent has no workspace" : "This agent only reads";
  return refuse(`identity:${identity}`, `${why}, so it may not use ${tool}.`);
}

function checkAction(
  action: Findings["acts"][number],
  { identity, branch, otherRepos = [] }: RunPolicy,
  commits: boolean,
): Verdict | undefined {
  const { act, by } = action;
  if (act === "push" && isLocalPush(action, identity)) return undefined;
  const rule = `identity:${act}`;
  if (act === "merge" || act === "approve")
    return refuse(rule, `No run may ${act} a pull request, and ${by} would. Leave that to a person.`);
  if (identity !== "write" || branch === null)
    return refuse(rule, `This agent only reads, so it may not ${act} (${by}). Report what you found instead.`);
  const violation = act === "push" && describeForbiddenPush(action, branch);
  // The git proxy knows which repo a push goes to, and so which of the thread's branches it may be.
  if (!violation || otherRepos.some((other) => !describeForbiddenPush(action, other.branch))) return undefined;
  // The commit was refused too, so repeating only the push would succeed without delivering anything.
  const advice = commits
    ? "Run the steps before the push again, including the commit, and then push"
    : "Commit your work if you have not, and push";
  return refuse(
    rule,
    `This run may push only its own branch, ${branch}, and this would ${violation}. ${advice} with: git push origin HEAD:${branch}`,
  );
}

/** Refuses a shell command that visibly does something that the run's identity forbids. */
export function checkShellIdentity({ acts, writes, commits }: Findings, policy: RunPolicy): Verdict | undefined {
  const refusal = acts.map((act) => checkAction(act, policy, commits)).find(Boolean);
  if (refusal || policy.identity === "write") return refusal;
  const change = writes.find(({ path }) => inWorkspace(path) && !isGenerated(path));
  if (!change) return undefined;
  return refuse(
    "identity:read",
    `This agent may not change the checkout, and \`${change.by}\` would. Use /tmp for scratch files, or for a copy to change.`,
  );
}
