// Branch names must not leak secrets: everyone who can read the repo sees them, and they are hard to take back.
import { randomBytes } from "node:crypto";

const MAX_WORDS = 4;
const FILLER = new Set(
  "a an the this that these those it its is are be to of in on at for from with and or so please can could would you we i me my our".split(
    " ",
  ),
);
/** The text after one of these words may be a secret, even if it looks like an ordinary word. */
const SECRET_WORD = /pass(w|ph|code|\b)|pwd|secret|token|key|credential|login|\bpin\b|bearer/i;
/** Matches an ordinary word or an issue number, but not a key, an address, a path or another number. */
const PLAIN_WORD = /^([A-Za-z][a-z]{0,14}|[A-Z]{2,5}|#\d{1,6})[.,:;!?]*$/;
const QUOTED = /`[^`]*`?|"[^"]*"?|“[^”]*”?|(?<!\w)['‘][^'’]*['’]?/g;

function wordsIn(request: string): string[] {
  const [line = ""] = request.trim().slice(0, 300).split("\n");
  const words: string[] = [];
  for (const token of line.normalize("NFKD").replace(/\p{M}/gu, "").replace(QUOTED, " ").split(/\s+/)) {
    const word = token.toLowerCase().replace(/\W/g, "");
    if (PLAIN_WORD.test(token) && !FILLER.has(word) && !words.includes(word)) words.push(word);
    if (words.length === MAX_WORDS || SECRET_WORD.test(token) || token.includes("=")) break;
  }
  return words;
}

export const branchSuffix = (): string => randomBytes(2).toString("hex");

/** Returns a name such as `switchboard/fix-date-test-3f9a`, built from the first plain words of the request. */
export function branchName(prefix: string, request: string): string {
  return `${prefix}${wordsIn(request).join("-") || "work"}-${branchSuffix()}`;
}

/** Whether a branch is named like an agent's. This also catches deleted threads and other servers' threads. */
export function looksLikeAgentBranch(prefix: string, branch: string): boolean {
  const starts = [prefix, prefix.replaceAll("/", "-")].some((start) => branch.startsWith(start));
  return branch.startsWith("switchboard/") || (starts && /-[0-9a-f]{4}$/.test(branch));
}

/** Whether a branch conflicts with another. git cannot store both `a` and `a/b`, and some disks ignore case. */
export function branchCollides(branch: string, others: readonly string[]): boolean {
  const name = `${branch.toLowerCase()}/`;
  return others
    .map((other) => `${other.toLowerCase()}/`)
    .some((other) => name.startsWith(other) || other.startsWith(name));
}

/** Returns a name that does not collide. It starts with the old name, with each `/` replaced by `-`. */
export function freeBranchName(branch: string, others: readonly string[]): string {
  const flat = branch.replaceAll("/", "-");
  return branchCollides(flat, others) ? freeBranchName(`${flat}-${branchSuffix()}`, others) : flat;
}
