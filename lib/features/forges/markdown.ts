import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { sliceText } from "#core/cut.ts";
import { isTooHardToParse } from "#core/markdown-limits.ts";
import type { Services } from "#core/services.ts";
import { runUrl } from "#engine/runs/view.ts";
import { mask } from "#platform/record/mask.ts";

/** GitHub accepts 65,536 characters. This limit leaves room for a footer. */
const MAX_CHARACTERS = 60_000;
const MAX_QUOTED_CHARACTERS = 25_000;

/** The run that a post comes from. */
export interface PostAuthor {
  id: string;
  requester: { name: string };
}

interface Node {
  type: string;
  children?: Node[];
  position?: { start: { offset?: number }; end: { offset?: number } };
}

/** Returns the start and end offsets of the nodes of these kinds, in order. */
function rangesOf(node: Node, kinds: readonly string[]): [number, number][] {
  if (kinds.includes(node.type)) return [[node.position?.start.offset ?? 0, node.position?.end.offset ?? 0]];
  return (node.children ?? []).flatMap((child) => rangesOf(child, kinds));
}

/** Roughly matches code blocks, quoted lines, code spans and comments, for text that is too complex to parse. */
const CODE_QUOTE_OR_COMMENT =
  /^ {0,3}(```|~~~)[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))|^ {0,3}>.*|`[^`\n]*`|<!--[\s\S]*?(?:-->|(?![\s\S]))/;

/** Like `String.replace`, but skips matches inside these kinds of Markdown node. */
function replaceOutside(text: string, kinds: string[], pattern: RegExp, replace: (match: string) => string): string {
  if (text.search(pattern) === -1) return text;
  // Parse as GitHub does, which splits a table's cells before it looks for code spans.
  const ranges = rangesOf(fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }), kinds);
  return text.replace(pattern, (match, at: number) =>
    ranges.some(([start, end]) => at >= start && at < end) ? match : replace(match),
  );
}

const ACTIVE_MARKUP = /(?<![\w/])@(?=\w)|&(?=#0*64;|#x0*40;|commat;)|!(?=\[)|<(?=[a-z!/?])(?!https?:\/\/)/gi;
const ESCAPES: Record<string, string> = { "<": "&lt;", "&": "&amp;" };

function escapeActiveMarkup(text: string): string {
  const inert = (mark: string): string => ESCAPES[mark] ?? `${mark}\u200b`;
  if (isTooHardToParse(text)) return text.replace(ACTIVE_MARKUP, inert);
  const escaped = replaceOutside(text, ["code", "inlineCode"], ACTIVE_MARKUP, inert);
  // Escaping HTML can change what parses as code, so repeat until nothing changes.
  return escaped === text ? text : escapeActiveMarkup(escaped);
}

/** GitLab runs a line such as `/merge` as a command, and so do many bots. They differ on what is code, so none is exempt. */
const SLASH_COMMAND = /^([^\S\n]*)\/(?=[a-z][\w-]*(\s|$))/gim;

/**
 * Makes a model's Markdown safe to post: it notifies nobody, runs no command, loads no images, and contains no HTML or
 * secrets.
 */
export function sanitizeMarkdown(markdown: string, max: number = MAX_CHARACTERS): string {
  // GitLab drops carriage returns before it looks for commands, which could join the parts of one.
  const text = escapeActiveMarkup(
    mask(markdown)
      .replace(/\r\n?/g, "\n")
      .slice(0, max + 1),
  );
  const fitted = text.length > max ? escapeActiveMarkup(`${sliceText(text, 0, max).toWellFormed()}…`) : text;
  return fitted.replace(SLASH_COMMAND, "$1\u200b/");
}

/** Sets other people's text apart in a prompt, in a block that the text cannot close. */
export function quoteForModel(parts: string[], max: number = MAX_QUOTED_CHARACTERS): string {
  return `<forge>\n${sliceText(parts.join("\n\n"), 0, max).replace(/<(?=\/?\s*forge)/gi, "&lt;")}\n</forge>`;
}

function codeSpan(text: string): string {
  return `\`${text.replace(/[`\r\n]/g, " ")}\``;
}

/**
 * Returns the text without its first mention of `login`, or undefined if there is none. Mentions in code, quotes and
 * HTML comments do not count.
 */
export function stripMention(text: string, login: string): string | undefined {
  const mention = new RegExp(
    `(?<![\\w/@])@${RegExp.escape(login)}(?:\\[bot\\])?(?![\\w/-]|\\.\\w)[:,]?[^\\S\\n]*`,
    "gi",
  );
  let seen = 0;
  const dropFirst = (match: string): string => (seen++ === 0 ? "" : match);
  const rest = isTooHardToParse(text)
    ? text.replace(new RegExp(`${CODE_QUOTE_OR_COMMENT.source}|${mention.source}`, "gim"), (match) =>
        match[0] === "@" ? dropFirst(match) : match,
      )
    : replaceOutside(text, ["code", "inlineCode", "blockquote", "html"], mention, dropFirst);
  return rest === text ? undefined : rest.trim();
}

/** A hidden comment that identifies one of our posts, so that it is never posted twice or treated as a request. */
export const postMarker = (key: string): string => `<!-- switchboard:${key} -->`;

export const hasPostMarker = (body: string): boolean => body.startsWith("<!-- switchboard:");

/** Adds the hidden marker and a link to the run to Markdown that has already been sanitized. */
export function formatRunPost(
  services: Pick<Services, "urls">,
  run: PostAuthor,
  markdown: string,
  key: string = run.id,
): string {
  const footer = `<sub>[Switchboard run](${runUrl(services, run.id)}), for ${codeSpan(run.requester.name)}</sub>`;
  return `${postMarker(key)}\n${markdown}\n\n${footer}`;
}
