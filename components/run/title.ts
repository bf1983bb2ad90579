const TITLE_CHARACTERS = 110;

/**
 * Splits a request into a heading and the remainder. A long first line is split after a sentence if possible, or else
 * between words.
 */
export function splitRequest(request: string): { title: string; rest: string } {
  const text = request.trim();
  const [line = ""] = text.split("\n", 1);
  if (line.length <= TITLE_CHARACTERS) return { title: line, rest: text.slice(line.length).trim() };
  const start = line.slice(0, TITLE_CHARACTERS + 1);
  const sentence = /^.{20,}?(?:[.?!](?= )|[。？！])/s.exec(start)?.[0];
  if (sentence) return { title: sentence, rest: text.slice(sentence.length).trim() };
  const words = /^.{20,}(?= )/s.exec(start)?.[0] ?? start.replace(/[\ud800-\udbff]$/, "");
  return { title: `${words}…`, rest: `…${text.slice(words.length).trim()}` };
}
