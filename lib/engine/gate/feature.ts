import { feature } from "#core/feature.ts";
import { approve, deny, listApprovals } from "./approvals/commands.ts";
import { replay, showRules } from "./replay/commands.ts";

export const gate = feature({
  commands: [listApprovals, approve, deny, replay, showRules],
});
