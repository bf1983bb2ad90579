// A model call that the server makes for a run, such as for its thread's title. It is no step, and may outlast the run.
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import type { Model } from "#engine/models/model.ts";
import { maxCostOf, promptOnce, type SideCallCost } from "#engine/models/prompt-once.ts";
import type { Prisma } from "#platform/db/generated/client.ts";
import { transaction } from "#platform/db/transaction.ts";
import { requireAllowance } from "./allowance.ts";
import { accountsOf, loadStandings, type Payer } from "./budgets.ts";
import { bookSpend } from "./monthly-spend.ts";

/** Adds a call's cost to a run. `heldUsd` is added to its estimate, and is negative to give back what was held. */
function charge(services: Services, id: string, heldUsd: number, cost?: SideCallCost): Promise<void> {
  const knownUsd = cost?.costUsd ?? 0;
  const estimatedUsd = Math.max((cost?.estimate?.usd ?? 0) - knownUsd, 0) + heldUsd;
  const figures: Prisma.RunUpdateInput | undefined = cost && {
    inputTokens: { increment: cost.usage.input },
    outputTokens: { increment: cost.usage.output },
    cacheReadTokens: { increment: cost.usage.cacheRead },
    cacheWriteTokens: { increment: cost.usage.cacheWrite },
    costUsd: { increment: knownUsd },
    costIsFloor: cost.costUsd === null || cost.partial ? true : undefined,
  };
  return transaction(services, async (tx) => {
    const data = { ...figures, estimatedUsd: { increment: estimatedUsd } };
    const { endedAt } = await tx.run.update({ where: { id }, data });
    // The update has locked the row, so the run has either been booked without this amount, or will be booked with it.
    if (endedAt && knownUsd + estimatedUsd !== 0) await bookSpend(tx, id, knownUsd + estimatedUsd);
  });
}

async function requireRoom(services: Services, run: Payer, usd: number): Promise<void> {
  const standings = await loadStandings(services, accountsOf(run));
  if (standings.some(({ leftUsd, reservedUsd }) => leftUsd <= reservedUsd + usd))
    throw new AppError("rate_limited", "The call could cost more than is left of a budget.");
}

/**
 * Returns the model's reply, and adds its cost to the run's. The run's own calls may pass a budget by one, so this one
 * must fit in it. The most that it could cost is charged first, which every node sees and a crash does not lose.
 */
export async function makeSideCall(
  services: Services,
  run: Payer & { id: string },
  model: Model,
  prompt: string,
): Promise<string> {
  const maxUsd = maxCostOf(model, prompt);
  await Promise.all([requireAllowance(services, run), requireRoom(services, run, maxUsd)]);
  await charge(services, run.id, maxUsd);
  let reply: Awaited<ReturnType<typeof promptOnce>> | undefined;
  try {
    // Another run may have passed the first check at the same moment.
    await requireRoom(services, run, 0);
    reply = await promptOnce(services.config.current, model, prompt);
    return reply.text;
  } finally {
    await charge(services, run.id, -maxUsd, reply);
  }
}
