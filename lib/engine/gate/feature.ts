import { feature } from "#core/feature.ts";
import { approve, deny, listApprovals } from "./approvals/commands.ts";

export const gate = feature({
  commands: [listApprovals, approve, deny],
});
