import { closest, distance } from "fastest-levenshtein";

/** The known word that a typo most likely meant, if any is near. */
export function closestMatch(word: string, known: readonly string[]): string | undefined {
  if (known.length === 0 || word.length > 100) return undefined;
  // `closest` breaks a tie by order. Words of a similar length go first, because swapping two letters is a common typo.
  const gap = (other: string): number => Math.abs(other.length - word.length);
  const best = closest(
    word,
    known.toSorted((a, b) => gap(a) - gap(b)),
  );
  return distance(word, best) <= Math.max(2, word.length / 3) ? best : undefined;
}

export function didYouMean(word: string, known: readonly string[]): string {
  const best = closestMatch(word, known);
  return best ? `; did you mean ${best}?` : "";
}

const list = new Intl.ListFormat("en-GB");
const MAX_LISTED = 100;

/** Such as `codex is not a harness; the harnesses are pi and opencode`. */
export function notOneOf(word: string, singular: string, plural: string, known: readonly string[]): string {
  const shown = known.length > MAX_LISTED ? [...known.slice(0, MAX_LISTED), "more"] : known;
  const rest = known.length > 0 ? `the ${plural} are ${list.format(shown)}` : `there are no ${plural} yet`;
  return `${word} is not ${singular}; ${rest}`;
}
