import { log } from "#core/log.ts";
import { sharesOf } from "#engine/runs/shown.ts";
import type { SlackRun } from "#platform/db/generated/client.ts";
import type { Bot } from "../bot.ts";
import { escapeText } from "./mrkdwn.ts";

/**
 * Puts a run's shared files in its Slack thread. Each is tried once, because a retry could post it twice, and the reply
 * links to it anyway. That is also all that an app without the `files:write` scope gets.
 */
export async function uploadSharedFiles(
  { services: { db }, web }: Bot,
  { runId, channel }: SlackRun,
  threadTs: string,
): Promise<void> {
  const run = await db.run.findUnique({ where: { id: runId }, select: { files: true } });
  for (const { id, name, caption } of run ? sharesOf(run) : []) {
    const { count } = await db.slackPost.createMany({ data: { runId, key: id }, skipDuplicates: true });
    const file = count > 0 && (await db.runFile.findUnique({ where: { id } }));
    if (!file) continue;
    const content = { file: Buffer.from(file.bytes), filename: name, title: escapeText(caption ?? name) };
    await web
      .filesUploadV2({ channel_id: channel, thread_ts: threadTs, ...content })
      .catch((error) => log.warn({ err: error, run: runId }, "could not upload a shared file to Slack"));
  }
}
