import { sliceText } from "#core/cut.ts";
import type { RunEvent } from "#core/events.ts";
import { needsApproval } from "#core/events.ts";

/** An event as sent to a page. `cut` is true if it was truncated and the record has more. */
export type ShownEvent = RunEvent & { cut?: boolean };

const MAX_CHARACTERS = 4000;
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
export function truncateEvent(event: RunEvent): ShownEvent {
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
    return { ...truncateEvent({ ...event, details: { ...details, diff: undefined } }), cut: true };
  if (output.length <= MAX_CHARACTERS) return event;
  // Keep the end of a command's output too, because that is where it reports its result.
  const kept =
    tool === "bash"
      ? `${head(output, MAX_CHARACTERS / 4)}\n${CUT_NOTE.exec(output)?.[0] ?? "⋯"}\n${tail(output, (MAX_CHARACTERS * 3) / 4)}`
      : head(output, MAX_CHARACTERS);
  return { ...event, output: kept, cut: true };
}
