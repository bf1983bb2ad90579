const MAX_WORDS = 20;

/** Splits a search into the parts that must all be found, in any order. Words in double quotes stay together. */
export function searchWords(search: string): string[] {
  const words = [...search.matchAll(/["“]([^"”]+)["”](?=\s|$)|\S+/g)].map(([word, phrase]) => phrase ?? word);
  // A pasted text is searched for whole.
  return words.length > MAX_WORDS ? [search] : words;
}
