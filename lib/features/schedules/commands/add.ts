import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { invalidInput } from "#core/input.ts";
import { chooseRunSettings } from "#engine/runs/choose.ts";
import { requestSchema } from "#engine/runs/request.ts";
import { audit } from "#platform/access/audit.ts";
import { ensureChannel, findChannel, isSlackChannel } from "#platform/access/channels.ts";
import { checkTiming, registerSchedule, SCHEDULE_QUEUE } from "../clock.ts";
import { buildScheduledRequest } from "../fire.ts";
import { scheduleLine, toView } from "../view.ts";

const MAX_PER_PERSON = 50;

const cron = z
  .string()
  .max(200)
  .overwrite((text) => text.trim().replace(/\s+/g, " "))
  .regex(
    /^(@(hourly|daily|weekly|monthly|yearly)|\S+( \S+){4})$/,
    'expected five fields in quotes (minute, hour, day, month, weekday), such as "0 9 * * 1-5", or a word such as @daily',
  )
  .describe("When: minute, hour, day, month and weekday, or @hourly, @daily, @weekly, @monthly");

export const addSchedule = command({
  name: "schedules.add",
  summary: "Run a request at set times, as you",
  input: requestSchema.pick({ text: true, agent: true, repo: true, channel: true, idempotencyKey: true }).extend({
    cron,
    timezone: z.string().trim().min(1).max(100).default("UTC").describe("Such as Europe/Berlin"),
    post: z.boolean().optional().describe("Post each run in its Slack channel. On by default when added there"),
  }),
  positional: ["cron", "text"],
  async run(
    context,
    {
      cron,
      timezone,
      text,
      agent = null,
      repo = null,
      channel: named = context.channelId,
      idempotencyKey: key,
      post: wanted,
    },
  ) {
    const { db, actor, queue } = context;
    const earlier = key && (await db.schedule.findFirst({ where: { userId: actor.id, key } }));
    if (earlier) return toView(context, earlier);
    checkTiming(context, { cron, timezone });
    const channel = named === undefined ? null : await findChannel(db, actor, named);
    const post = wanted ?? (context.surface === "slack" && channel?.id === context.channelId);
    if (post && !(channel && (await isSlackChannel(db, channel.id))))
      throw invalidInput([{ path: ["channel"], message: "to post replies, name a Slack channel that the bot is in" }]);
    const request = { text, agent, repo, channel: channel?.id ?? null };
    // Validate the request now instead of failing when it is due. A scheduled run has no terminal, so local paths are
    // not allowed.
    const scheduledContext = { ...context, actor: { ...actor, local: false } };
    await chooseRunSettings(
      scheduledContext,
      await buildScheduledRequest(scheduledContext, request),
      {},
      { channel, repo: null },
    );
    if ((await db.schedule.count({ where: { userId: actor.id } })) >= MAX_PER_PERSON)
      throw new AppError("conflict", `You have ${MAX_PER_PERSON} schedules, which is the limit. Remove one first.`);

    if (context.alone) await queue.createQueue(SCHEDULE_QUEUE);
    const schedule = await db.$transaction(async (tx) => {
      if (channel) await ensureChannel(tx, channel);
      const data = { id: newId("sch"), userId: actor.id, key, cron, timezone, post, ...request };
      const [row] = await tx.schedule.createManyAndReturn({ data, skipDuplicates: true });
      if (!row) return tx.schedule.findFirstOrThrow({ where: { userId: actor.id, key } });
      await registerSchedule(context, row, tx);
      await audit(tx, actor, "schedules.add", { id: row.id, cron, timezone });
      return row;
    });
    return toView(context, schedule);
  },
  text: (schedule) => ["Added ", scheduleLine(schedule)],
});
