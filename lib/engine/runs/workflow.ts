import { workflowFor } from "#core/feature.ts";
import type { Preset } from "#core/live-run.ts";
import type { Services } from "#core/services.ts";
import type { Run } from "#platform/db/generated/client.ts";
import type { Workflow } from "./lifecycle.ts";

export function workflowOf({ features }: Services, run: Pick<Run, "preset">): Workflow | undefined {
  return workflowFor(features, (run.preset as unknown as Preset).base);
}
