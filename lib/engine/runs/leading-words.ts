import { existsSync } from "node:fs";
import { join } from "node:path";
import { distance } from "fastest-levenshtein";
import type { Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { parseInput } from "#core/input.ts";
import { repoIdentity } from "#machine/git/repo-identity.ts";
import { expandPath, listVisibleRepos } from "#machine/git/repos.ts";
import { type RunRequest, requestSchema } from "./request.ts";

type Words = Partial<Record<"agent" | "model" | "effort" | "mode" | "base" | "with" | "repo", string>>;
type Split = Words & { text: string };

const SETTING = /^(agent|model|effort|mode|base|with):[^\S\n]*(\S+?),?(?:\s+|$)/i;
/** Matches `in <repo>:`, but not a URL or a `file:line` reference. */
const REPO = /^in\s+([^\s:]+):(?!\/\/|\d)\s*/i;

/** Takes settings such as `agent:` and `base:`, and `in <repo>:`, off the front of a request. The rest is left as it was. */
export function takeLeadingWords(text: string, takesRepo = true, taken: Words = {}): Split {
  // After a repo, "In short:" is prose.
  const [asRepo, repo] = (takesRepo && REPO.exec(text)) || [];
  if (asRepo) return takeLeadingWords(text.slice(asRepo.length), false, { ...taken, repo });

  const [whole, word = "", raw = ""] = SETTING.exec(text) ?? [];
  if (!whole) return { ...taken, text };
  const key = word.toLowerCase();
  if (key in taken) throw new AppError("invalid", `The request starts with ${key}: twice. Give it once.`);
  const value = key === "effort" || key === "mode" ? raw.toLowerCase() : raw;
  return takeLeadingWords(text.slice(whole.length), takesRepo, { ...taken, [key]: value });
}

const lettersOf = (word: string): string => [...word].sort().join("");

/** Whether the word could be the name with a typo, with two letters swapped, or cut short. */
function resembles(word: string, name: string): boolean {
  const gap = distance(word, name);
  const isSwapped = gap === 2 && lettersOf(word) === lettersOf(name);
  // A prefix that is a whole word, like "docs" in docs-site, is more likely prose.
  const isCut = word.length >= 4 && name.startsWith(word) && /^[a-z]/.test(name.slice(word.length));
  return gap <= word.length / 3 || isSwapped || isCut;
}

/** A near miss counts too, so that a mistyped repo is refused and the request does not run in another repo. */
async function mayBeRepo(context: Context, word: string): Promise<boolean> {
  const isFile = /\w\.(?!git$)\w+$/.test(word);
  if (/^(\.{0,2}|~)(\/|$)/.test(word)) return !isFile || existsSync(join(expandPath(context.cwd ?? "/", word), ".git"));
  const typed = word.toLowerCase();
  const endsAddress = (url: string): boolean =>
    repoIdentity(url)
      .toLowerCase()
      .replace(/\.git$/, "")
      .endsWith(`/${typed}`);
  return (await listVisibleRepos(context)).some(
    ({ name, url }) => resembles(typed, name.toLowerCase()) || endsAddress(url),
  );
}

/**
 * Parses a request's leading settings. If the repo is already known, an opening like "In short:" is prose. Otherwise it
 * is read as a repo, and refused later.
 */
export async function leadingWordsOf(
  context: Context,
  request: RunRequest,
): Promise<Omit<Split, "with"> & Pick<RunRequest, "with">> {
  const { with: others, ...words } = await splitRequest(context, request);
  return others ? { ...words, with: [...(request.with ?? []), ...others.split(",")] } : words;
}

async function splitRequest(context: Context, { text, repo, thread }: RunRequest): Promise<Split> {
  const words = takeLeadingWords(text.trim());
  if (!words.repo) return words;
  const isSettled = repo ?? (thread && (await context.db.thread.findUnique({ where: { id: thread } }))?.repo);
  return isSettled && !(await mayBeRepo(context, words.repo)) ? takeLeadingWords(text.trim(), false) : words;
}

export async function withLeadingWords(context: Context, request: RunRequest): Promise<RunRequest> {
  return parseInput(requestSchema, { ...request, ...(await leadingWordsOf(context, request)) });
}
