// Finds the files that git subcommands name.
import { FROM_TOP } from "../findings.ts";
import type { Arguments } from "../options.ts";

const REVISION = /^(HEAD|@|origin\/|refs\/|v?\d[\d.]*$)|\w\.\.|[~^]/;

/** Matches a pathspec that excludes files. */
const EXCLUDED = /^:[!^(]/;

/** Returns the operands after `--`, which are always paths. */
export function afterDashes({ words }: Arguments): string[] {
  return words.includes("--") ? words.slice(words.indexOf("--") + 1).filter((word) => !EXCLUDED.test(word)) : [];
}

/**
 * Returns the file in an argument such as `HEAD:.env`. The path is relative to the repo's root, unless it starts with
 * `./` or `../`.
 */
function blobPath(word: string): string[] {
  const path = /^[^:]*:(?:\d:)?(.+)$/s.exec(word)?.[1];
  if (!path || EXCLUDED.test(word)) return [];
  return [/^\.\.?\//.test(path) ? path : FROM_TOP + path];
}

/** Picks out the files from operands that may also be revisions. */
export function namedFiles(args: Arguments, operands: readonly string[] = args.operands): string[] {
  const certain = afterDashes(args);
  const others = operands.slice(0, Math.max(0, operands.length - certain.length));
  const files = others.flatMap((word) => {
    if (word.includes(":")) return blobPath(word);
    return /[./]/.test(word) && !REVISION.test(word) ? [word] : [];
  });
  return [...files, ...certain];
}

const PATCH = "-p -u --patch";
const SUMMARY = "--stat --numstat --shortstat --name-only --name-status --quiet -s --no-patch --check";

export const shownByDiff = (args: Arguments): string[] =>
  args.has(SUMMARY) && !args.has(PATCH) ? [] : namedFiles(args);

export const shownByLog = (args: Arguments): string[] => (args.has(PATCH) ? namedFiles(args) : []);

export const shownByGrep = (args: Arguments): string[] =>
  args.has("-l --name-only -L -q --quiet -c --count")
    ? []
    : namedFiles(args, args.operands.slice(args.has("-e") ? 0 : 1));
