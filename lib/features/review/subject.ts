import { AppError } from "#core/errors.ts";
import { closestMatch, didYouMean } from "#core/suggest.ts";

export interface Subject {
  branch?: string;
  pull?: number;
  /** The repo's `owner/name`, if the request linked to the pull request. */
  fullName?: string;
  base?: string;
  /** The match may be a coincidence, so the thread's subject takes precedence. */
  guess?: boolean;
  /** A word after "review" that is not a branch. This is an error unless the word is a path. */
  unknown?: string;
  /** Several branches that the request may mean. This is an error unless the thread already has a subject. */
  unclear?: string[];
}

export interface Branches {
  names: ReadonlySet<string>;
  defaultBranch: string;
}

const LINK =
  /https?:\/\/[^\s/]+\/((?:\w[\w.-]{0,99}\/){1,20}\w[\w.-]{0,99}|[\w-]+\/\.[\w.-]+)\/(?:pulls?|-\/merge_requests)\/(\d{1,9})\b/g;
const PULL = /\b(?:pull request|merge request|pull|pr|mr)\s*[#!]?(\d{1,9})\b|\breview\s+[#!](\d{1,9})\b/gi;
const ANY_PULL = new RegExp(`${LINK.source}|${PULL.source}`, "i");
/** Matches a line break before a capital letter, which in chat ends a sentence that has no full stop. */
const UNMARKED_STOP = /(?<=[^\s:,.!?])[^\S\n]*\n\s*(?=[A-Z])/g;
const REVIEW_SENTENCE = /\breview\b(?![,.!?]).*?(?=[.!?](?:\s|$)|$)/is;
const BASE_WORDS = ["against", "into", "onto", "base", "vs"];
const TRUNK = /^(main|master|trunk|develop)$/;
const MAX_WORDS = 2000;
/** In "review branch x", with no "the", the next word is a branch name even if it is an ordinary word. */
const BRANCH_BY_NAME = /\breview\s+branch:?\s+(?!(?:against|into|onto|vs|and|for|please)\b)(\S+)/i;

interface Word {
  name: string;
  /** The previous word, skipping "the". */
  after: string;
  /** Whether the word is quoted, or contains `/`, `_` or `-` as branch names often do. */
  distinct: boolean;
  /** Whether the word reads as prose, as in "the docs" or "the base class" but not "the docs branch". */
  prose: boolean;
  /** Whether the word is next to the word "branch". */
  isBranch: boolean;
  /** Whether the word ends its phrase, unlike "main" in "the main goals". */
  endsPhrase: boolean;
  /** Whether the word stands alone instead of starting a longer phrase, unlike "docs" in "docs in PR 12". */
  isWhole: boolean;
}

const stripPunctuation = (word = ""): string => word.slice(0, 300).replace(/^[`'"“‘(*]+|[`'"”’)*.,:;!?]+$/g, "");

function wordsOf(request: string, { names }: Branches): Word[] {
  const all = request.split(/\s+/, MAX_WORDS).flatMap((word) => {
    const [base = "", head] = word.split(/\.{2,3}/);
    return head && names.has(stripPunctuation(head)) ? ["branch", head, "against", base] : [word];
  });
  const kept = all.flatMap((word, index) =>
    /^the$/i.test(word) ? [] : { word, hasThe: /^the$/i.test(all[index - 1] ?? "") },
  );
  const plain = (index: number): string => stripPunctuation(kept[index]?.word).toLowerCase();
  return kept.map(({ word, hasThe }, index) => {
    const name = names.has(stripPunctuation(word))
      ? stripPunctuation(word)
      : stripPunctuation(word).replace(/^(origin|refs\/heads)\//, "");
    const [before, second] = [plain(index - 1), plain(index - 2)];
    // "against branch x" names a base, and "this branch" names nothing.
    const isQualified = before === "branch" && [...BASE_WORDS, "this", "my", "your", "our"].includes(second);
    const endsSentence = /[.!?]$/.test(kept[index - 1]?.word ?? "");
    const followsThe = hasThe || (before === "base" && kept[index - 1]?.hasThe === true);
    return {
      name,
      after: endsSentence ? "" : isQualified ? second : before,
      distinct: /^[`"“]|\w[/_-]\w/.test(word),
      prose: followsThe && plain(index + 1) !== "branch",
      isBranch: before === "branch" || plain(index + 1) === "branch",
      endsPhrase: /[,.:;!?)]$/.test(word) || /^(|and|for|to|with|but|so|in|head|tip|please)$/.test(plain(index + 1)),
      isWhole:
        /^(|please)$/.test(plain(index + 1)) ||
        /[.:;!?]$/.test(word) ||
        (word.endsWith(",") && /^(which|it|that)$/.test(plain(index + 1))),
    };
  });
}

const labelOf = ({ pull, branch }: Subject): string => (branch ? `branch ${branch}` : `PR ${pull}`);

/**
 * Of the branches and pull requests that a request names explicitly, returns the first one after "review" in the same
 * sentence. The others are treated as passing mentions.
 */
function firstNamed(text: string, branches: string[]): Subject | undefined {
  const links = [...text.matchAll(LINK)].map(({ index, 1: fullName, 2: number }) => ({
    index,
    pull: Number(number),
    fullName,
  }));
  const pulls = [...text.matchAll(PULL)].map(({ index, 1: afterKeyword, 2: afterHash }) => {
    const pull = Number(afterKeyword ?? afterHash);
    return { index, pull, fullName: links.find((link) => link.pull === pull)?.fullName };
  });
  const { index: from = 0, 0: sentence = "" } = REVIEW_SENTENCE.exec(text) ?? {};
  const named = branches.map((branch) => ({ index: text.indexOf(branch, from), branch }));
  const all = [...links, ...pulls, ...named].sort((a, b) => a.index - b.index);
  const afterReview = all.find(({ index }) => index >= from && index < from + sentence.length);
  const labels = [...new Set(all.map(labelOf))];
  if (!afterReview && labels.length > 1) throw unclear(labels);
  const first = afterReview ?? all[0];
  if (!first) return undefined;
  const { index: _, ...subject } = first;
  return subject;
}

export function branchNotFound(name: string, { names }: Branches): AppError {
  return new AppError("not_found", `There is no branch ${name} to review${didYouMean(name, [...names]) || "."}`);
}

function unclear(labels: string[]): AppError {
  return new AppError("invalid", `This names ${labels.join(" and ")}. Say which, as in "review ${labels[0]}".`);
}

export const ambiguousBranches = (names: string[]): AppError => unclear(names.map((branch) => labelOf({ branch })));

/** Parses a request's text to find the branch or pull request that it asks to have reviewed. */
export function parseReviewSubject(request: string, branches: Branches): Subject {
  const text = request.slice(0, 20_000).replace(UNMARKED_STOP, ". ");
  const words = wordsOf(text, branches);
  const exists = ({ name }: Word): boolean => branches.names.has(name);

  const bases = words.filter(({ after }) => BASE_WORDS.includes(after));
  const isTheTrunk = ({ after, name, endsPhrase }: Word): boolean =>
    after === "against" && TRUNK.test(name) && endsPhrase;
  const base = bases.find((word) => exists(word) && (word.distinct || !word.prose || isTheTrunk(word)))?.name;
  // "Against" is also an ordinary word, so it introduces a base only when it follows the subject of the review.
  const missingBase = bases.find((word) => {
    const before = words[words.indexOf(word) - 2];
    const isBase = word.after === "base" || (before && (exists(before) || /\d$/.test(before.name)));
    const isFile = /\.(?!x$)[a-z]\w{0,4}$/i.test(word.name);
    const isName = !(word.prose || isFile) || (word.distinct && closestMatch(word.name, [...branches.names]));
    return isBase && isName && (word.distinct || TRUNK.test(word.name));
  });
  if (missingBase && !base) throw new AppError("not_found", `There is no branch ${missingBase.name} to compare with.`);

  const others = words.filter((word) => !bases.includes(word));
  const marked = others.filter(({ after }) => after === "branch" || after === "review");
  const explicit = marked.filter((word) => exists(word) && (word.distinct || word.isBranch));
  const first = firstNamed(
    text,
    explicit.map(({ name }) => name),
  );
  const named = marked.find((word) => exists(word) && !word.prose);
  // "Review docs: PR 12" may mean the branch, or what to look at in the pull request.
  if (
    first?.pull &&
    named &&
    !explicit.includes(named) &&
    named.isWhole &&
    text.indexOf(named.name) < text.search(ANY_PULL)
  )
    throw unclear([labelOf(first), labelOf({ branch: named.name })]);
  if (first) return { ...first, base };
  if (named) return { branch: named.name, base };

  const missing =
    marked.find(({ after, distinct }) => after === "branch" && distinct)?.name ??
    stripPunctuation(BRANCH_BY_NAME.exec(text)?.[1]);
  if (missing) throw branchNotFound(missing, branches);
  const found = others.filter((word) => exists(word) && word.name !== branches.defaultBranch);
  const distinctive = found.filter(({ distinct }) => distinct);
  const mistyped = marked.find(({ name, distinct }) => distinct && closestMatch(name, [...branches.names]));
  if (mistyped && distinctive.length === 0) return { base, unknown: mistyped.name };
  const candidates = [...new Set((distinctive.length > 0 ? distinctive : found).map(({ name }) => name))];
  // If several branches match only ordinary words, as in "docs and tests", do not choose between them.
  if (candidates.length > 1 && distinctive.length === 0) return { base, unclear: candidates };
  if (candidates.length > 1) throw ambiguousBranches(candidates);
  if (candidates[0]) return { branch: candidates[0], base, guess: distinctive.length === 0 };

  const number = /(?<!\w)#(\d{1,9})\b/.exec(text)?.[1];
  if (number) return { pull: Number(number), base, guess: true };
  return { base, unknown: marked.find(({ name }) => /^[\w.-]+\/[\w./-]+$/.test(name))?.name };
}
