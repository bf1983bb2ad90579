import type { Verdict } from "./policy.ts";

/** The rule of a call that is held because of the host that it would reach. Only a person can allow it. */
export const HOST_RULE = "egress:ask";

/** Adds the question of reaching a host that is not allowed to whatever else the rules ask about a call. */
export function withHostQuestion(verdict: Verdict, host: string | undefined): Verdict {
  if (!host || verdict.decision === "refuse") return verdict;
  const question = { rule: HOST_RULE, reason: `${host} is not an allowed host.`, about: [`${HOST_RULE} ${host}`] };
  if (verdict.decision === "allow") return { decision: "ask", ...question };
  const reason = `${question.reason} ${verdict.reason}`;
  return { ...verdict, rule: HOST_RULE, reason, about: [...question.about, ...verdict.about] };
}
