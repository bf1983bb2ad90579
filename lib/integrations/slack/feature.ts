import { feature } from "#core/feature.ts";
import type { Services } from "#core/services.ts";
import type { Run } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { slackChecks } from "./checks.ts";
import { linkOffer, linkSlack } from "./link/commands.ts";
import { slackManifest } from "./manifest.ts";
import { eventsRoute } from "./receive/route.ts";
import { SLACK_RUN_ADDED } from "./topics.ts";

export const slack = feature({
  commands: [slackManifest, linkOffer, linkSlack],
  routes: { slack: eventsRoute },
  checks: slackChecks,
  async start(services) {
    if (services.alone || !services.config.current.variables.SLACK_BOT_TOKEN) return undefined;
    return (await import("./start.ts")).startSlack(services);
  },
});

/** Shows the run that continues another in the same Slack thread. */
export async function carryOverSlackThread(_services: Services, tx: Transaction, from: Run, to: Run): Promise<void> {
  const shown = await tx.slackRun.findUnique({ where: { runId: from.id } });
  if (!shown) return;
  await tx.slackRun.create({ data: { ...shown, runId: to.id } });
  tx.publish(SLACK_RUN_ADDED);
}
