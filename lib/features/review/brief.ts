import type { PinnedReview } from "./events.ts";

const MAX_INLINE_CHARACTERS = 60_000;

/** Builds the description of the change that the reviewer reads before the request. */
export function buildReviewBrief({ branch, head, pull, change }: PinnedReview): string {
  if (!change)
    return `The request names no other branch and no pull request, so you have ${branch} as it stands, at ${head}. If it meant some change, say that the change was not found, and do not approve.`;
  const { baseBranch, mergeBase, fileCount, files, diff } = change;
  const fits = diff.length <= MAX_INLINE_CHARACTERS;
  const inline = fits ? diff : diff.slice(0, diff.lastIndexOf("\ndiff --git ", MAX_INLINE_CHARACTERS) + 1);
  const isWhole = (inline.match(/^diff --git /gm)?.length ?? 0) >= fileCount;
  return [
    `You are reviewing ${pull ? `pull request #${pull.number}, ` : ""}${branch} at ${head}, which is checked out.`,
    `It left ${baseBranch} at ${mergeBase}, so the whole change is \`git diff ${mergeBase} HEAD\`.`,
    `\nFiles changed: ${fileCount}`,
    ...files.map(({ path, added, removed }) => `${path} +${added} -${removed}`),
    isWhole ? "" : "\nThe diff below leaves some files out, for their size. Read those with git.",
    `<diff>\n${inline}</diff>`,
  ].join("\n");
}
