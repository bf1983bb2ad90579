import type { Mode } from "#core/constants.ts";
import type { Services } from "#core/services.ts";
import { keptChoices } from "#engine/runs/kept-choices.ts";
import { withRequesterAndChannel } from "#engine/runs/view.ts";
import { loadLayers } from "#platform/config/layers.ts";
import { resolveForAgent } from "#platform/config/resolve.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { appendIn } from "#platform/record/append.ts";

/** Approving a plan never gives bypass, which takes a grant and a choice of its own. */
const afterPlan = (setting: Mode): Mode => (setting === "plan" || setting === "bypass" ? "default" : setting);

/**
 * Puts a run whose plan was approved in the mode of its settings. A workflow's next child would copy plan mode from
 * it, so the workflow leaves that mode too.
 */
export async function endPlanMode(services: Services, tx: Transaction, runId: string, by: string): Promise<void> {
  const runs = await tx.run.findMany({
    where: { mode: "plan", OR: [{ id: runId }, { kind: "workflow", children: { some: { id: runId } } }] },
    include: withRequesterAndChannel,
  });
  for (const run of runs) {
    const layers = await loadLayers(tx, services.config.current, { user: run.requester, channel: run.channel });
    const mode = afterPlan(resolveForAgent(layers, run.agent).mode.value);
    const { mode: _mode, modeBy: _by, ...kept } = keptChoices(run);
    await appendIn(tx, run.id, { events: [{ type: "mode_changed", mode, by }] });
    await tx.run.update({ where: { id: run.id }, data: { mode, keptChoices: kept } });
  }
}
