import { z } from "zod";
import type { Context } from "#core/command.ts";
import { readCommand } from "#core/command-body.ts";
import type { Delta, RunEvent } from "#core/events.ts";
import type { Route } from "#core/feature.ts";
import { parseInput } from "#core/input.ts";
import { logError } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import { streamJsonLines } from "#core/streamed.ts";
import { toPlain } from "#core/text.ts";
import { findSuccessorOf } from "#engine/runs/follow-ups.ts";
import { requestSchema, runId } from "#engine/runs/request.ts";
import { getVisibleRun, type RunRow, type RunView, toView } from "#engine/runs/view.ts";
import { handleMessage } from "#features/chat/message.ts";
import { whileRunVisible } from "#platform/access/changes.ts";
import { requireActor } from "#platform/access/request-actor.ts";
import { watch } from "#platform/db/bus.ts";
import { followDrafts } from "#platform/record/drafts.ts";
import { readEvents } from "#platform/record/read.ts";
import { runTopic } from "#platform/record/topics.ts";
import { type ChildCalls, childReader, onChildChange } from "./children.ts";

const body = z.strictObject({
  ask: requestSchema.optional(),
  follow: runId.optional(),
  /** Follow the run that this message was carried over to, instead of the run in `follow`. */
  message: z.string().max(100).optional(),
  after: z.int32().nonnegative().default(0),
});

export type TurnRequest = z.input<typeof body>;

/** One line of the streamed response. */
export type Frame =
  | { reply: string }
  /** `steeredBy` is the message's id, if it went to a run that was already live. */
  | { run: RunView; steeredBy?: string }
  | { event: RunEvent }
  | { child: ChildCalls }
  | { delta: Delta }
  /** Separates the events that were already recorded from live ones. */
  | { caughtUp: true }
  /** The message was not carried over to another run. */
  | { stayed: true };

const PAGE = 500;

const respond = streamJsonLines<Frame>;

/**
 * Streams a run to an editor. An editor can only append, so a step's text is streamed only from its start, and only
 * after the events before it.
 */
function follow(
  context: Context,
  run: RunRow,
  after: number,
  { isNew, steeredBy }: { isNew?: boolean; steeredBy?: string } = {},
): Response {
  const { db, bus } = context;
  const inTurn = serialByKey();
  let ended = false;
  let step: string | undefined;
  let joinedLate = !isNew;

  return respond(async (send) => {
    const children = new Map<string, number>();
    const readChildren = childReader(db, run.id, children, (child) => send({ child }));
    async function catchUp(): Promise<true | undefined> {
      const events = await readEvents(db, run.id, { after, limit: PAGE });
      for (const event of events) {
        if (event.type === "ended") await readChildren();
        send({ event });
      }
      after = events.at(-1)?.seq ?? after;
      ended ||= events.at(-1)?.type === "ended";
      return events.length === PAGE ? catchUp() : ended || undefined;
    }
    async function sendDelta(delta: Delta): Promise<void> {
      if (delta.step !== step) {
        joinedLate &&= step === undefined;
        step = delta.step;
        await catchUp();
      }
      if (!joinedLate) send({ delta });
    }

    const queue = (work: () => Promise<unknown>): unknown =>
      inTurn("", work).catch(logError("could not stream to an editor"));

    send({ run: toView(context, run), steeredBy });
    const first = inTurn("", async () => {
      if (!(await catchUp())) await readChildren();
      send({ caughtUp: true });
    });
    const drafts = followDrafts(bus, run.id, (update) => "tail" in update || queue(() => sendDelta(update)));
    const stopChildren = onChildChange(bus, run.id, children, () => queue(readChildren));
    try {
      await first;
      if (!run.endedAt)
        await whileRunVisible(context, run.id, (signal) =>
          watch(bus, runTopic(run.id), () => inTurn("", catchUp), signal),
        );
    } finally {
      stopChildren();
      drafts.stop();
      // Drain the queue, because nothing may be sent after the response closes.
      await inTurn("", async () => {});
    }
  });
}

/**
 * `POST /api/acp`: follows a run, or submits a message and follows its run. Doing both in one request means that no
 * streamed text is missed.
 */
export const turnRoute: Route = async (services, request) => {
  const actor = await requireActor(services, request);
  const context: Context = { ...services, actor, surface: "acp", signal: request.signal };
  const input = parseInput(body, await readCommand(request));
  if (!input.ask) {
    const run = await getVisibleRun(context, input.follow ?? "");
    if (!input.message) return follow(context, run, input.after);
    const next = await findSuccessorOf(services.db, run, input.message);
    return next
      ? follow(context, await getVisibleRun(context, next), 0)
      : respond(async (send) => send({ stayed: true }));
  }

  const handled = await handleMessage(context, input.ask);
  if ("reply" in handled) return respond(async (send) => send({ reply: toPlain(handled.reply) }));
  const { run, steered, messageId } = handled;
  return follow(context, run, run.lastSeq, steered ? { steeredBy: messageId } : { isNew: true });
};
