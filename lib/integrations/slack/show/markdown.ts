import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { isTooHardToParse } from "#core/markdown-limits.ts";
import { escapeText, inlineCode, linkTo } from "./mrkdwn.ts";
import type { Piece } from "./split.ts";

type Node = ReturnType<typeof fromMarkdown>["children"][number];
type NodeOf<Type> = Extract<Node, { type: Type }>;

const CODE_BLOCK = /^(`{3,})[^`\n]*\n([\s\S]*?)\n\1`*[ \t\r]*$/m;

function plainText(node: Node): string {
  if ("children" in node) {
    const text = node.children.map(plainText).join("");
    return node.type === "link" && !node.url.endsWith(text) ? `${text} (${node.url})` : text;
  }
  if (node.type === "image") return `${node.alt ?? ""} (${node.url})`.trimStart();
  if (node.type === "footnoteReference") return `[${node.identifier}]`;
  return "value" in node ? node.value : "alt" in node ? (node.alt ?? "") : " ";
}

/** Wraps each line in a formatting mark. Slack's marks do not span lines, and cannot be nested in the same mark. */
function wrapInMark(mark: string, nodes: readonly Node[], within: string): string {
  const text = inline(nodes, within + mark);
  return within.includes(mark) ? text : text.replace(/\S(.*\S)?/g, (line) => mark + line + mark);
}

function inline(nodes: readonly Node[], within = ""): string {
  const convert = (node: Node): string => {
    switch (node.type) {
      case "strong":
        return wrapInMark("*", node.children, within);
      case "emphasis":
        return wrapInMark("_", node.children, within);
      case "delete":
        return wrapInMark("~", node.children, within);
      case "inlineCode":
        return inlineCode(node.value);
      case "link":
        return linkTo(node.url, node.children.map(plainText).join(""));
      case "image":
        return linkTo(node.url, node.alt ?? "");
      case "linkReference":
        return `${inline(node.children, within)} [${escapeText(node.identifier)}]`;
      case "break":
        return "\n";
      default:
        return escapeText(plainText(node));
    }
  };
  return nodes.map(convert).join("");
}

/** Renders a table as aligned columns in a code block, because Slack's markup has no tables. */
function table({ children }: NodeOf<"table">): Piece {
  const rows = children.map((row) => row.children.map(plainText));
  const widths = rows[0]?.map((_, column) => Math.min(60, Math.max(...rows.map((row) => row[column]?.length ?? 0))));
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widths?.[column] ?? 0)).join("  "));
  return { code: true, text: escapeText(lines.map((line) => line.trimEnd()).join("\n")) };
}

/** Prefixes each line of prose. Code blocks are left alone, because Slack cannot nest them. */
function prefixLines(pieces: Piece[], first: string, others: string): Piece[] {
  const [head] = pieces;
  const all = head && !head.code ? pieces : [{ text: "" }, ...pieces];
  return all.map((piece, index) =>
    piece.code ? piece : { text: (index === 0 ? first : others) + piece.text.replaceAll("\n", `\n${others}`) },
  );
}

/** Joins adjacent pieces of prose without a blank line between them. */
function joinProse(pieces: Piece[]): Piece[] {
  const joined: Piece[] = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (last && !last.code && !piece.code) last.text += `\n${piece.text}`;
    else joined.push({ ...piece });
  }
  return joined;
}

function list({ children, ordered, start }: NodeOf<"list">): Piece[] {
  return joinProse(
    children.flatMap((item, index) => {
      const box = typeof item.checked === "boolean" ? (item.checked ? "☑ " : "☐ ") : "";
      return prefixLines(
        item.children.flatMap(block),
        ordered ? `${(start ?? 1) + index}. ${box}` : box || "• ",
        "    ",
      );
    }),
  );
}

function block(node: Node): Piece[] {
  switch (node.type) {
    case "code":
      // The parser treats code on the opening fence's line as the language name.
      return [{ code: true, text: escapeText(node.value || (node.meta ? `${node.lang} ${node.meta}` : "")) }];
    case "heading":
      return [{ text: wrapInMark("*", node.children, "") }];
    case "paragraph":
      return [{ text: inline(node.children) }];
    case "blockquote":
      return joinProse(prefixLines(node.children.flatMap(block), "&gt; ", "&gt; "));
    case "list":
      return list(node);
    case "table":
      return [table(node)];
    case "thematicBreak":
      return [{ text: "———" }];
    case "definition":
      return [{ text: `[${escapeText(node.identifier)}] ${linkTo(node.url)}` }];
    case "footnoteDefinition":
      return prefixLines(node.children.flatMap(block), `[${escapeText(node.identifier)}] `, "");
    default:
      return [{ text: escapeText(plainText(node)) }];
  }
}

function convertMarkdown(markdown: string): Piece[] {
  return fromMarkdown(markdown, {
    extensions: [gfm({ singleTilde: false })],
    mdastExtensions: [gfmFromMarkdown()],
  }).children.flatMap(block);
}

/** Converts a model's Markdown to Slack's markup. Text that would be slow to parse is only escaped. */
export function markdownToSlack(markdown: string): Piece[] {
  if (!isTooHardToParse(markdown)) return convertMarkdown(markdown);
  // Long code blocks are the usual cause, and need no parsing. The split gives repeating triples of prose, fence and
  // code.
  const parts = markdown.split(CODE_BLOCK);
  const isPlain = isTooHardToParse(parts.filter((_, index) => index % 3 === 0).join("\n\n"));
  return parts.flatMap((text, index): Piece[] => {
    if (index % 3 === 0) return isPlain ? [{ text: escapeText(text.trim()) }] : convertMarkdown(text);
    return index % 3 === 2 ? [{ code: true, text: escapeText(text) }] : [];
  });
}
