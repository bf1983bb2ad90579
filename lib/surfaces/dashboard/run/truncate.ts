import { sliceText } from "#core/cut.ts";
import type { RunEvent } from "#core/events.ts";
import { needsApproval, ofType } from "#core/events.ts";

/** An event as sent to a page. `cut` is true if it was truncated and the record has more. */
export type ShownEvent = RunEvent & { cut?: boolean };

const MAX_CHARACTERS = 4000;
const MIN_CHARACTERS = 400;
/** What all the outputs on one page may add up to. The page holds each twice: as HTML, and as data for its scripts. */
const PAGE_CHARACTERS = 24_000;
const MAX_DIFF_CHARACTERS = 12_000;
/** Matches the tool's own truncation note, which states the output's original size. */
const CUT_NOTE = /^\[Output cut here: .{1,300}\]$/m;

const head = (text: string, length: number): string =>
  text
    .slice(0, length)
    .replace(/\n[^\n]{0,200}$/, "")
    .toWellFormed();
const tail = (text: string, length: number): string =>
  text
    .slice(-length)
    .replace(/^[^\n]{0,200}\n(?=.)/, "")
    .toWellFormed();

/** Truncates a tool call's long input, output or diff, so that a page's size does not depend on what tools printed. */
export function truncateEvent(event: RunEvent, outputLimit: number = MAX_CHARACTERS): ShownEvent {
  // A call that needs approval is never truncated, because the user must see all that they are allowing.
  if (
    event.type === "tool_call" &&
    !needsApproval(event.decision) &&
    JSON.stringify(event.input ?? null).length > MAX_CHARACTERS
  ) {
    const input = JSON.parse(JSON.stringify(event.input), (_key, value) =>
      typeof value === "string" ? sliceText(value, 0, MAX_CHARACTERS).toWellFormed() : value,
    );
    return { ...event, input, cut: JSON.stringify(input) !== JSON.stringify(event.input) };
  }
  if (event.type !== "tool_result") return event;
  const { output, details, tool } = event;
  if ((details?.diff?.length ?? 0) > MAX_DIFF_CHARACTERS)
    return { ...truncateEvent({ ...event, details: { ...details, diff: undefined } }, outputLimit), cut: true };
  if (output.length <= outputLimit) return event;
  // Keep the end of a command's output too, because that is where it reports its result.
  const kept =
    tool === "bash"
      ? `${head(output, outputLimit / 4)}\n${CUT_NOTE.exec(output)?.[0] ?? "⋯"}\n${tail(output, (outputLimit * 3) / 4)}`
      : head(output, outputLimit);
  return { ...event, output: kept, cut: true };
}

/** A failed call starts open, and its output is what people come to read. */
const weightOf = (event: RunEvent): number => (event.type === "tool_result" && event.isError ? 4 : 1);

/** Truncates a page's events. Short outputs stay whole, and the long ones share what is left of the page's size. */
export function truncateEvents(events: readonly RunEvent[]): ShownEvent[] {
  const results = ofType(events, "tool_result");
  const limitOf = (event: RunEvent, share: number): number => Math.min(MAX_CHARACTERS, share * weightOf(event));
  const sizeAt = (share: number): number =>
    results.reduce((sum, result) => sum + Math.min(result.output.length, limitOf(result, share)), 0);
  let share = MAX_CHARACTERS;
  while (share > MIN_CHARACTERS && sizeAt(share) > PAGE_CHARACTERS) share -= MIN_CHARACTERS / 4;
  return events.map((event) => truncateEvent(event, limitOf(event, share)));
}
