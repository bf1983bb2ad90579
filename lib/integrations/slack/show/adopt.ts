import type { Services } from "#core/services.ts";
import type { RunOptions } from "#engine/runs/request.ts";
import { isSlackChannel } from "#platform/access/channels.ts";
import type { Run } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { SLACK_RUN_ADDED } from "../topics.ts";

/** Shows a run that was asked for elsewhere in Slack, if its thread is there or its request asks for that. */
export async function showInSlack(
  { config }: Services,
  tx: Transaction,
  run: Run,
  { post }: RunOptions,
): Promise<void> {
  const { id: runId, threadId, channelId } = run;
  if (!config.current.variables.SLACK_BOT_TOKEN || !channelId) return;
  // A forge's run is answered on the forge, and a child is shown on its parent's card.
  if (run.surface === "slack" || run.parentId || run.audience === "forge") return;
  const thread = await tx.slackThread.findUnique({ where: { threadId } });
  if (!thread && !(post && (await isSlackChannel(tx, channelId)))) return;
  await tx.slackRun.create({ data: { runId, channel: thread?.channel ?? channelId, threadTs: thread?.ts, asker: "" } });
  tx.publish(SLACK_RUN_ADDED);
}

/** Shows the run that continues another in the same Slack thread. */
export async function carryOverSlackThread(_services: Services, tx: Transaction, from: Run, to: Run): Promise<void> {
  const shown = await tx.slackRun.findUnique({ where: { runId: from.id } });
  if (!shown) return;
  await tx.slackRun.createMany({ data: { ...shown, runId: to.id }, skipDuplicates: true });
  // The follow-ups that it takes over keep their ids, and must not be posted again.
  const messages = await tx.slackPost.findMany({
    where: { runId: from.id, key: { startsWith: "msg_" }, ts: { not: null } },
  });
  await tx.slackPost.createMany({ data: messages.map((post) => ({ ...post, runId: to.id })) });
  tx.publish(SLACK_RUN_ADDED);
}
