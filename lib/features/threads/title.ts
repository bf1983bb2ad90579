import { DEMO_MODEL } from "#core/constants.ts";
import { sliceText } from "#core/cut.ts";
import { toStorableText } from "#core/input.ts";
import { log } from "#core/log.ts";
import { headline } from "#core/text.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { makeSideCall } from "#engine/runs/side-call.ts";
import { withRequesterAndChannel } from "#engine/runs/view.ts";
import { mask } from "#platform/record/mask.ts";
import { TITLE_PROMPT } from "./title-prompt.ts";

export const MAX_TITLE_CHARACTERS = 100;
/** A request that is no longer than this is its own title, so it costs no call. */
const SHORT_REQUEST = 60;
const MAX_QUOTED_CHARACTERS = 2000;

/** Returns the text as one short line that is safe to store. */
export const toTitle = (text: string): string =>
  headline(mask(toStorableText(text)).replace(/[\s\p{Cc}]+/gu, " "), MAX_TITLE_CHARACTERS);

/** Returns the title in a model's reply, without the thinking, label, quotes and markup that models add. */
export function parseTitle(reply: string): string {
  const line = headline(reply.replace(/<think>.*?(<\/think>|$)/s, ""), 1000);
  return toTitle(line.replace(/^[#*\s]*(title:)?[*"“\s]*/i, "").replace(/[*"”.\s]+$/, ""));
}

async function writeTitle(context: RunContext): Promise<void> {
  const { db, run, attempt } = context;
  // The budgets must count the run's first call before they are asked about this one.
  await attempt.record();
  const row = await db.run.findUniqueOrThrow({
    where: { id: run.id },
    include: { ...withRequesterAndChannel, trial: true },
  });
  // A schedule would pay for the same title at each firing, and a comparison's costs must be those of its harnesses.
  if (row.surface === "schedule" || row.trial) return;
  // Only one attempt, of one run, gets to make the call. The first line stays as the title if the call fails.
  const standIn = toTitle(headline(run.request));
  const untitled = { id: run.threadId, title: null, runs: { none: { id: { lt: run.id } } } };
  if ((await db.thread.updateMany({ where: untitled, data: { title: standIn } })).count === 0) return;

  const prompt = `${TITLE_PROMPT}\n\n${JSON.stringify(sliceText(run.request, 0, MAX_QUOTED_CHARACTERS))}`;
  const text = await makeSideCall(context, row, run.model, prompt);
  // Someone may have renamed the thread in the meantime.
  await db.thread.updateMany({
    where: { id: run.threadId, title: standIn },
    data: { title: parseTitle(text) || standIn },
  });
}

/**
 * Has the run's model write a title for a new thread. The call is made after the run's first one, so that it cannot be
 * ahead of it at the provider. Nothing waits for it.
 */
export function titleInBackground(context: RunContext): void {
  const { run, attempt } = context;
  if (run.parentId || run.kind !== "hosted" || run.model.id === DEMO_MODEL || run.request.length <= SHORT_REQUEST)
    return;
  let hasBegun = false;
  attempt.observe((event) => {
    if (hasBegun || event.type !== "model_call" || event.status >= 400) return;
    hasBegun = true;
    writeTitle(context).catch((error) => log.debug({ err: error, run: run.id }, "could not write a thread's title"));
  });
}
