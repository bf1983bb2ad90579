// A repo's guides for agents. They are read from the default branch, so that a branch cannot instruct its reviewer.

import { hash } from "node:crypto";
import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import { sliceText } from "#core/cut.ts";
import { isAppError } from "#core/errors.ts";
import { git } from "#machine/git/git.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { readFiles } from "#machine/git/read-files.ts";
import { realPath } from "#machine/git/real-path.ts";

/** A folder's guide is the first of these that has any text. */
const GUIDE_NAMES = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
const MAX_CHARACTERS = 100_000;
const MAX_IMPORT_DEPTH = 5;
const MAX_IMPORTS = 50;
const MAX_MENTIONS = 500;
const HIDDEN = "is left out, because the rules do not let this run read it.";

/** Returns whether the rules let the run read a path, which is relative to the top of the repo. */
export type MayRead = (path: string) => boolean;

export interface Guide {
  path: string;
  text: string;
}

/** A NUL marks a binary file, or UTF-16 with no byte-order mark. */
const hasText = (text: string | undefined): text is string => Boolean(text?.trim()) && !text?.includes("\0");

/** Returns the guides of these folders, in the same order. The repo's top folder is `.`. */
export async function findGuides(mirror: Mirror, folders: readonly string[]): Promise<Guide[]> {
  const candidates = folders.map((folder) => GUIDE_NAMES.map((name) => posix.join(folder, name)));
  const files = await readFiles(mirror, candidates.flat());
  return candidates.flatMap((paths) => {
    const path = paths.find((each) => hasText(files.get(each)));
    return path ? { path, text: files.get(path) ?? "" } : [];
  });
}

const withNestedGuides = new LRUCache<string, boolean, Mirror>({
  max: 200,
  async fetchMethod(head, _stale, { context: { folder } }) {
    // Only a comparison can match patterns without reading the files, so this compares with the empty tree.
    const emptyTree = hash(head.length === 40 ? "sha1" : "sha256", "tree 0\0");
    const patterns = ["AGENTS.md", "CLAUDE.md"].map((name) => `:(glob)*/**/${name}`);
    const paths = await git(folder, ["diff-tree", "-r", "-z", "--name-only", emptyTree, head, "--", ...patterns]);
    return String(paths)
      .split("\0")
      .some((path) => path && !GUIDE_NAMES.includes(path));
  },
});

/** Returns whether any folder below the top may have a guide. Most repos have none, which saves a git call per folder. */
export function hasNestedGuides(mirror: Mirror): Promise<boolean> {
  return withNestedGuides.forceFetch(mirror.head, { context: mirror });
}

/** A link in the repo must not get around the rules, so its target is checked too. */
export async function isReadable(mirror: Mirror, path: string, mayRead: MayRead): Promise<boolean> {
  return mayRead(path) && mayRead(await realPath(mirror, path));
}

function withoutCode(markdown: string): string {
  let fence = "";
  const prose = markdown.split("\n").filter((line) => {
    const mark = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    const isCode = Boolean(fence || mark);
    if (mark) fence = !fence ? mark : mark.startsWith(fence) ? "" : fence;
    return !isCode;
  });
  return prose.join("\n").replace(/``[^\n]{1,500}?``|`[^`\n]*`/g, " ");
}

/** Returns the paths in the repo that a file's `@path` mentions may mean. Most, such as `@alice`, name no file. */
function mentionsIn({ path, text }: Guide): string[] {
  const mentions = withoutCode(text.slice(0, MAX_CHARACTERS)).matchAll(/(?<=^|[\s(*])@((?:\\ |[^\s\0]){1,500})/g);
  const paths = [...mentions]
    .map(([, mention = ""]) => mention.replace(/#.*|[.,;:!?)*]+$/, "").replaceAll("\\ ", " "))
    .filter((mention) => mention && !/^[/~]/.test(mention))
    .map((mention) => posix.join(posix.dirname(path), mention))
    .filter((target) => !/^\.\.?(\/|$)/.test(target));
  return [...new Set(paths)].slice(0, MAX_MENTIONS);
}

/** Returns a guide and the files that it imports, as the model is given them. Paths in `given` are left out. */
export async function guideText(
  mirror: Mirror,
  guide: Guide,
  mayRead: MayRead,
  given: Set<string> = new Set(),
): Promise<string> {
  // The top folder's guide is given whatever the rules say, but it must not be a link to a file that they hide.
  const real = await realPath(mirror, guide.path);
  if (!GUIDE_NAMES.includes(real) && !mayRead(real)) return `The repo's ${guide.path} ${HIDDEN}`;

  const parts: string[] = [];
  let room = MAX_CHARACTERS;
  let imports = 0;

  async function add(file: Guide, heading: string, depth: number): Promise<void> {
    const shown = sliceText(file.text, 0, room).toWellFormed();
    const rest = shown.length < file.text.length ? `\n\n[Cut here. Read ${file.path} for the rest.]` : "";
    parts.push(`${heading} says:\n\n${shown}${rest}`);
    room -= shown.length;

    const mentions = mentionsIn(file);
    const leaveOut = (error: unknown): [] => {
      if (!isAppError(error) || error.code !== "too_large") throw error;
      parts.push(`The files that ${file.path} imports are left out for length. Read them if you need them.`);
      return [];
    };
    for (const [path, text] of mentions.length > 0 ? await readFiles(mirror, mentions).catch(leaveOut) : []) {
      if (given.has(path) || !hasText(text)) continue;
      given.add(path);
      const imported = `${path}, which ${file.path} imports,`;
      if (depth === MAX_IMPORT_DEPTH || ++imports > MAX_IMPORTS || room === 0)
        parts.push(`${imported} is left out for length. Read it if you need it.`);
      else if (await isReadable(mirror, path, mayRead)) await add({ path, text }, imported, depth + 1);
      else parts.push(`${imported} ${HIDDEN}`);
    }
  }

  given.add(guide.path);
  await add(guide, `The repo's ${guide.path}`, 0);
  return parts.join("\n\n");
}
