import { setTimeout } from "node:timers/promises";
import { z } from "zod";
import { requireActor } from "#access/request-actor.ts";
import { handleMessage } from "#chat/message.ts";
import type { Context } from "#core/command.ts";
import type { Delta, RunEvent } from "#core/events.ts";
import type { Route } from "#core/feature.ts";
import { MAX_COMMAND_BYTES, parseJson, readBody, streamed } from "#core/http.ts";
import { parseInput } from "#core/input.ts";
import { logged } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import { toPlain } from "#core/text.ts";
import { watch } from "#db/bus.ts";
import { readEvents } from "#record/read.ts";
import { deltaTopic, runTopic } from "#record/topics.ts";
import { requestSchema, runId } from "#runs/request.ts";
import { getVisibleRun, type RunRow, type RunView, toView } from "#runs/view.ts";
import { type ChildCall, heldUnder } from "./child-calls.ts";

const body = z.strictObject({
  ask: requestSchema.optional(),
  follow: runId.optional(),
  after: z.int32().nonnegative().default(0),
});

export type TurnRequest = z.input<typeof body>;

/** A line of the answer. `caughtUp` parts what had been recorded from what happens from then on. `held` is all that waits in child runs. */
export type Frame =
  | { reply: string }
  | { run: RunView }
  | { event: RunEvent }
  | { delta: Delta }
  | { caughtUp: true }
  | { held: ChildCall[] };

const PAGE = 500;
/** A held call leaves no event in the record of the run above it. */
const CHILD_POLL_MS = 1000;

const respond = (produce: (send: (frame: Frame) => void) => Promise<void>): Response =>
  streamed("application/x-ndjson", (write) => produce((frame) => write(`${JSON.stringify(frame)}\n`)));

/** An editor can only append, so text must come from its first word, and after the events that led to it. */
function follow(context: Context, run: RunRow, after: number, isNew: boolean): Response {
  const { db, bus, signal } = context;
  const inTurn = serialByKey();
  let ended = false;
  let step: string | undefined;
  let joinedLate = !isNew;

  return respond(async (send) => {
    async function catchUp(): Promise<true | undefined> {
      const events = await readEvents(db, run.id, { after, limit: PAGE });
      for (const event of events) send({ event });
      after = events.at(-1)?.seq ?? after;
      ended ||= events.at(-1)?.type === "ended";
      return events.length === PAGE ? catchUp() : ended || undefined;
    }
    async function pass(delta: Delta): Promise<void> {
      if (delta.step !== step) {
        joinedLate &&= step === undefined;
        step = delta.step;
        await catchUp();
      }
      if (!joinedLate) send({ delta });
    }

    async function relayChildren(until: AbortSignal): Promise<void> {
      for (let known: ChildCall[] | undefined; !until.aborted; ) {
        const held = await heldUnder(db, run.id, known ?? []).catch(logged("could not read child runs' held calls"));
        if (until.aborted) return;
        // The first is sent even if empty, since an editor that reconnects may have a question to withdraw.
        if (held && (!known || held.length + known.length > 0)) send({ held });
        known = held ?? known;
        await setTimeout(CHILD_POLL_MS, undefined, { signal: until }).catch(() => {});
      }
    }

    const over = new AbortController();
    send({ run: toView(context, run) });
    const first = inTurn("", catchUp).then(() => send({ caughtUp: true }));
    const unsubscribe = bus.subscribe<Delta>(deltaTopic(run.id), (delta) => {
      inTurn("", () => pass(delta)).catch(logged("could not stream to an editor"));
    });
    try {
      await first;
      if (run.endedAt) return;
      relayChildren(over.signal).catch(logged("could not stream to an editor"));
      await watch(bus, runTopic(run.id), () => inTurn("", catchUp), signal);
    } finally {
      over.abort();
      unsubscribe();
    }
  });
}

/** `POST /api/acp`: takes a message and follows its run in one request, so that no text falls between two; or follows a run. */
export const turnRoute: Route = async (services, request) => {
  const actor = await requireActor(services, request);
  const context: Context = { ...services, actor, surface: "acp", signal: request.signal };
  const given = parseInput(body, parseJson(await readBody(request, MAX_COMMAND_BYTES)));
  if (!given.ask) return follow(context, await getVisibleRun(context, given.follow ?? ""), given.after, false);

  const handled = await handleMessage(context, given.ask);
  if ("reply" in handled) return respond(async (send) => send({ reply: toPlain(handled.reply) }));
  return follow(context, handled.run, handled.run.lastSeq, !handled.steered);
};
