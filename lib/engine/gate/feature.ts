import { feature } from "#core/feature.ts";
import { answerQuestion, approve, deny, listApprovals } from "./approvals/commands.ts";
import { replay } from "./replay/commands.ts";
import { adoptRules, revertRules, showRules } from "./rules/commands.ts";

export const gate = feature({
  commands: [listApprovals, approve, answerQuestion, deny, replay, showRules, adoptRules, revertRules],
});
