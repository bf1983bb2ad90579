import { AppError, isAppError } from "#core/errors.ts";
import { toAppError } from "#core/http.ts";
import { logError } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import type { SlackEvent } from "#platform/db/generated/client.ts";
import { processBacklog } from "../backlog.ts";
import type { Bot } from "../bot.ts";
import { syncChannel } from "../channels.ts";
import { slackErrorCode } from "../client.ts";
import { syncPerson } from "../leavers.ts";
import type { Incoming } from "../receive/incoming.ts";
import { isPermanentError, retryForever } from "../retry.ts";
import { SLACK_EVENT_STORED } from "../topics.ts";
import { handleButtonPress } from "./buttons.ts";
import { markDone } from "./claim.ts";
import { onMessage } from "./message.ts";
import { moveChannel } from "./move-channel.ts";

/** With the backoff between attempts, this is about five minutes. */
const MAX_FAILURES = 10;
/** Slack may deliver an event up to a day late. */
const RETENTION_MS = 3 * 24 * 3_600_000;

async function dispatch(bot: Bot, incoming: Incoming): Promise<void> {
  if (incoming.kind === "channel") return syncChannel(bot, incoming.channel);
  if (incoming.kind === "move") return moveChannel(bot, incoming.from, incoming.to);
  if (incoming.kind === "person") return syncPerson(bot, incoming.user);
  return incoming.kind === "press" ? handleButtonPress(bot, incoming) : onMessage(bot, incoming);
}

function errorMessage(error: unknown): string {
  const refusal = slackErrorCode(error);
  const cure = "An admin can look into it with `switchboard doctor`.";
  return toAppError(refusal ? new AppError("unavailable", `Slack refused a call with ${refusal}. ${cure}`) : error)
    .message;
}

/** Handles one event, retrying temporary errors. Other errors are shown only to the user who caused the event. */
async function handle(bot: Bot, incoming: Incoming): Promise<void> {
  await retryForever("could not handle a Slack event", bot.signal, async (failures) => {
    try {
      await dispatch(bot, incoming);
    } catch (error) {
      if (bot.signal.aborted || !(isAppError(error) || isPermanentError(error) || failures >= MAX_FAILURES))
        throw error;
      const text = errorMessage(error);
      if (incoming.kind === "message" || incoming.kind === "press")
        await bot.sender.sendEphemeral(incoming, text).catch(logError("could not tell someone in Slack of an error"));
    }
    await markDone(bot.services.db, incoming.id);
  });
}

/** Handles stored events. Messages in the same thread are handled in order, and everything else concurrently. */
export async function handleEvents(bot: Bot): Promise<void> {
  const { db } = bot.services;
  const inTurn = serialByKey();
  const deleteOldEvents = (): unknown =>
    db.slackEvent
      .deleteMany({ where: { doneAt: { lt: new Date(Date.now() - RETENTION_MS) } } })
      .catch(logError("could not clear old Slack events"));
  const cleanupTimer = setInterval(deleteOldEvents, 3_600_000);

  await processBacklog<SlackEvent>(bot, SLACK_EVENT_STORED, {
    find: (notIn) => db.slackEvent.findMany({ where: { doneAt: null, id: { notIn } }, orderBy: { createdAt: "asc" } }),
    idOf: ({ id }) => id,
    work({ payload }) {
      const incoming = payload as unknown as Incoming;
      const lane =
        incoming.kind === "message" ? `${incoming.channel}:${incoming.threadTs ?? incoming.ts}` : incoming.id;
      return inTurn(lane, () => handle(bot, incoming));
    },
  });
  clearInterval(cleanupTimer);
}
