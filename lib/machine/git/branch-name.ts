// A branch's name is shown to everyone who can read the repo, and it is hard to take back.
import { randomBytes } from "node:crypto";

const MAX_WORDS = 4;
const FILLER = new Set(
  "a an the this that these those it its is are be to of in on at for from with and or so please can could would you we i me my our".split(
    " ",
  ),
);
/** What follows one of these may be the secret itself, even if it is an ordinary word. */
const SECRET_WORD = /pass(w|ph|code|\b)|pwd|secret|token|key|credential|login|\bpin\b|bearer/i;
/** A word as prose has it. Keys, addresses, paths and numbers are not. */
const PLAIN_WORD = /^([A-Za-z][a-z]{0,14}|[A-Z]{2,5}|#\d{1,6})[.,:;!?]*$/;
const QUOTED = /`[^`]*`?|"[^"]*"?|“[^”]*”?|(?<!\w)['‘][^'’]*['’]?/g;

function wordsIn(request: string): string[] {
  const [line = ""] = request.trim().slice(0, 300).split("\n");
  const words: string[] = [];
  for (const token of line.normalize("NFKD").replace(/\p{M}/gu, "").replace(QUOTED, " ").split(/\s+/)) {
    const word = token.toLowerCase().replace(/\W/g, "");
    if (PLAIN_WORD.test(token) && !FILLER.has(word)) words.push(word);
    if (words.length === MAX_WORDS || SECRET_WORD.test(token) || token.includes("=")) break;
  }
  return words;
}

export const branchSuffix = (): string => randomBytes(2).toString("hex");

/** A name such as `switchboard/fix-date-test-3f9a`, from the first plain words of the request. */
export function branchName(prefix: string, request: string): string {
  return `${prefix}${wordsIn(request).join("-") || "work"}-${branchSuffix()}`;
}

/** Whether it has the form of a thread's branch. This also holds for threads that were deleted, or are another server's. */
export function looksLikeAgents(prefix: string, branch: string): boolean {
  const starts = [prefix, prefix.replaceAll("/", "-")].some((start) => branch.startsWith(start));
  return branch.startsWith("switchboard/") || (starts && /-[0-9a-f]{4}$/.test(branch));
}

/** git stores branches as files, so it cannot have both `a` and `a/b`. On some disks, case makes no difference. */
export function collides(branch: string, others: readonly string[]): boolean {
  const name = `${branch.toLowerCase()}/`;
  return others
    .map((other) => `${other.toLowerCase()}/`)
    .some((other) => name.startsWith(other) || other.startsWith(name));
}

/** The nearest name that the repo has room for. It starts with the old one, with - for each /. */
export function freeName(branch: string, others: readonly string[]): string {
  const flat = branch.replaceAll("/", "-");
  return collides(flat, others) ? freeName(`${flat}-${branchSuffix()}`, others) : flat;
}
