/** The number of hash values. It is enough to tell texts apart, and it caps the index size of a long request. */
const HASHES = 65_521;

/** Returns the hashes of a text's three-character sequences, ignoring case. A text has all its substrings' hashes. */
export function gramsOf(text: string): number[] {
  // Lowercasing alone is not enough, because a Greek sigma's lowercase form depends on its position in the word.
  const folded = text.toLowerCase().toUpperCase();
  const grams = new Set<number>();
  for (let at = 2; at < folded.length; at++)
    grams.add(((folded.charCodeAt(at - 2) * 131 + folded.charCodeAt(at - 1)) * 131 + folded.charCodeAt(at)) % HASHES);
  return [...grams];
}
