/** Enough to tell texts apart, and few enough to bound what the longest request costs to index. */
const HASHES = 65_521;

/** A text that holds another, in any case, has all of that one's grams. A text of under three characters has none. */
export function gramsOf(text: string): number[] {
  // Lowering alone would spell a sigma by its place in the word.
  const folded = text.toLowerCase().toUpperCase();
  const grams = new Set<number>();
  for (let at = 2; at < folded.length; at++)
    grams.add(((folded.charCodeAt(at - 2) * 131 + folded.charCodeAt(at - 1)) * 131 + folded.charCodeAt(at)) % HASHES);
  return [...grams];
}
