import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { isTooHardToParse } from "#core/markdown-limits.ts";
import { mask } from "#platform/record/mask.ts";

/** GitHub takes 65,536 characters. This leaves room for a footer. */
const MAX_CHARACTERS = 60_000;

interface Node {
  type: string;
  children?: Node[];
  position?: { start: { offset?: number }; end: { offset?: number } };
}

/** Where the nodes of these kinds are in the text, in order. */
function rangesOf(node: Node, kinds: readonly string[]): [number, number][] {
  if (kinds.includes(node.type)) return [[node.position?.start.offset ?? 0, node.position?.end.offset ?? 0]];
  return (node.children ?? []).flatMap((child) => rangesOf(child, kinds));
}

/** Code blocks, quoted lines, code spans and comments, near enough, for a text that is too hard to parse. */
const ROUGHLY_UNSPOKEN =
  /^ {0,3}(```|~~~)[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))|^ {0,3}>.*|`[^`\n]*`|<!--[\s\S]*?(?:-->|(?![\s\S]))/;

/** `String.replace`, but not within these kinds of Markdown. */
function replaceOutside(text: string, kinds: string[], pattern: RegExp, replace: (match: string) => string): string {
  if (text.search(pattern) === -1) return text;
  // GitHub splits a table's cells before it looks for code.
  const ranges = rangesOf(fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }), kinds);
  return text.replace(pattern, (match, at: number) =>
    ranges.some(([start, end]) => at >= start && at < end) ? match : replace(match),
  );
}

const LIVE = /(?<![\w/])@(?=\w)|&(?=#0*64;|#x0*40;|commat;)|!(?=\[)|<(?=[a-z!/?])(?!https?:\/\/)/gi;
const ESCAPES: Record<string, string> = { "<": "&lt;", "&": "&amp;" };

function defuse(text: string): string {
  const inert = (mark: string): string => ESCAPES[mark] ?? `${mark}\u200b`;
  if (isTooHardToParse(text)) return text.replace(LIVE, inert);
  const defused = replaceOutside(text, ["code", "inlineCode"], LIVE, inert);
  // With its HTML gone, what read as code may not any more.
  return defused === text ? text : defuse(defused);
}

/** A model's Markdown as GitHub may show it: it notifies nobody, loads no image, and holds no HTML and no secret. */
export function harmless(markdown: string): string {
  const text = defuse(mask(markdown).slice(0, MAX_CHARACTERS + 1));
  return text.length > MAX_CHARACTERS ? defuse(`${text.slice(0, MAX_CHARACTERS).toWellFormed()}…`) : text;
}

function codeSpan(text: string): string {
  return `\`${text.replace(/[`\r\n]/g, " ")}\``;
}

/** The text without its first mention of `login`, or nothing if it has none. One in code, a quote or a comment is not one. */
export function afterMention(text: string, login: string): string | undefined {
  const mention = new RegExp(`(?<![\\w/@])@${login}(?:\\[bot\\])?(?![\\w/-])[:,]?[^\\S\\n]*`, "gi");
  let seen = 0;
  const dropFirst = (match: string): string => (seen++ === 0 ? "" : match);
  const rest = isTooHardToParse(text)
    ? text.replace(new RegExp(`${ROUGHLY_UNSPOKEN.source}|${mention.source}`, "gim"), (match) =>
        match[0] === "@" ? dropFirst(match) : match,
      )
    : replaceOutside(text, ["code", "inlineCode", "blockquote", "html"], mention, dropFirst);
  return rest === text ? undefined : rest.trim();
}

/** Unseen on GitHub. It shows that a post is ours, and which, so that it is never made twice or taken as a request. */
export const marker = (key: string): string => `<!-- switchboard:${key} -->`;

export const isOurs = (body: string): boolean => body.startsWith("<!-- switchboard:");

export function signed(key: string, body: string, { url, requester }: { url: string; requester: string }): string {
  return `${marker(key)}\n${body}\n\n<sub>[Switchboard run](${url}), for ${codeSpan(requester)}</sub>`;
}
