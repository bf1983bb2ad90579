// What a live run has produced and not yet recorded: text that is streaming, and the output of a running command.
import type { CallRef, Delta } from "./events.ts";

/** A delta with its position in the text, so that a reader who joins midway knows what it lacks. */
export type PlacedDelta = Delta & { at: number };

/** The end of a running command's output. Each replaces the one before. */
export type LiveOutput = CallRef & { tail: string };

export const isDraftOf = (draft: Delta, step: string, kind: string): boolean =>
  draft.step === step && draft.kind === kind;

/** Adds a delta to the drafts. One that would leave a gap is dropped, because the whole text is then on its way. */
export function withDelta(drafts: readonly Delta[], { at, ...delta }: PlacedDelta): Delta[] {
  const current = drafts.find((draft) => isDraftOf(draft, delta.step, delta.kind));
  const known = current?.text ?? "";
  if (at > known.length || at + delta.text.length <= known.length) return [...drafts];
  return [...drafts.filter((draft) => draft !== current), { ...delta, text: known.slice(0, at) + delta.text }];
}
