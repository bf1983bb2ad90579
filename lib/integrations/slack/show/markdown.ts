import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { isTooHardToParse } from "#core/markdown-limits.ts";
import { escapeText, inlineCode, linkTo } from "./mrkdwn.ts";
import type { Piece } from "./split.ts";

type Node = ReturnType<typeof fromMarkdown>["children"][number];
type NodeOf<Type> = Extract<Node, { type: Type }>;

const CODE_BLOCK = /^(`{3,})[^`\n]*\n([\s\S]*?)\n\1`*[ \t\r]*$/m;

function wordsOf(node: Node): string {
  if ("children" in node) {
    const words = node.children.map(wordsOf).join("");
    return node.type === "link" && !node.url.endsWith(words) ? `${words} (${node.url})` : words;
  }
  if (node.type === "image") return `${node.alt ?? ""} (${node.url})`.trimStart();
  if (node.type === "footnoteReference") return `[${node.identifier}]`;
  return "value" in node ? node.value : "alt" in node ? (node.alt ?? "") : " ";
}

/** Slack's marks do not reach across lines, and one inside another of its kind ends it. */
function marked(mark: string, nodes: readonly Node[], within: string): string {
  const text = inline(nodes, within + mark);
  return within.includes(mark) ? text : text.replace(/\S(.*\S)?/g, (line) => mark + line + mark);
}

function inline(nodes: readonly Node[], within = ""): string {
  const convert = (node: Node): string => {
    switch (node.type) {
      case "strong":
        return marked("*", node.children, within);
      case "emphasis":
        return marked("_", node.children, within);
      case "delete":
        return marked("~", node.children, within);
      case "inlineCode":
        return inlineCode(node.value);
      case "link":
        return linkTo(node.url, node.children.map(wordsOf).join(""));
      case "image":
        return linkTo(node.url, node.alt ?? "");
      case "linkReference":
        return `${inline(node.children, within)} [${escapeText(node.identifier)}]`;
      case "break":
        return "\n";
      default:
        return escapeText(wordsOf(node));
    }
  };
  return nodes.map(convert).join("");
}

/** Slack's text has no tables, so one becomes aligned columns in a code block. */
function table({ children }: NodeOf<"table">): Piece {
  const rows = children.map((row) => row.children.map(wordsOf));
  const widths = rows[0]?.map((_, column) => Math.min(60, Math.max(...rows.map((row) => row[column]?.length ?? 0))));
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widths?.[column] ?? 0)).join("  "));
  return { code: true, text: escapeText(lines.map((line) => line.trimEnd()).join("\n")) };
}

/** Prefixes each line of prose. A code block cannot be nested in Slack, and stands by itself. */
function prefixed(pieces: Piece[], first: string, others: string): Piece[] {
  const [head] = pieces;
  const all = head && !head.code ? pieces : [{ text: "" }, ...pieces];
  return all.map((piece, index) =>
    piece.code ? piece : { text: (index === 0 ? first : others) + piece.text.replaceAll("\n", `\n${others}`) },
  );
}

/** Joins neighbouring prose with no blank line between. */
function tight(pieces: Piece[]): Piece[] {
  const joined: Piece[] = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (last && !last.code && !piece.code) last.text += `\n${piece.text}`;
    else joined.push({ ...piece });
  }
  return joined;
}

function list({ children, ordered, start }: NodeOf<"list">): Piece[] {
  return tight(
    children.flatMap((item, index) => {
      const box = typeof item.checked === "boolean" ? (item.checked ? "☑ " : "☐ ") : "";
      return prefixed(item.children.flatMap(block), ordered ? `${(start ?? 1) + index}. ${box}` : box || "• ", "    ");
    }),
  );
}

function block(node: Node): Piece[] {
  switch (node.type) {
    case "code":
      // Code that was written on the fence's own line reads as a language's name.
      return [{ code: true, text: escapeText(node.value || (node.meta ? `${node.lang} ${node.meta}` : "")) }];
    case "heading":
      return [{ text: marked("*", node.children, "") }];
    case "paragraph":
      return [{ text: inline(node.children) }];
    case "blockquote":
      return tight(prefixed(node.children.flatMap(block), "&gt; ", "&gt; "));
    case "list":
      return list(node);
    case "table":
      return [table(node)];
    case "thematicBreak":
      return [{ text: "———" }];
    case "definition":
      return [{ text: `[${escapeText(node.identifier)}] ${linkTo(node.url)}` }];
    case "footnoteDefinition":
      return prefixed(node.children.flatMap(block), `[${escapeText(node.identifier)}] `, "");
    default:
      return [{ text: escapeText(wordsOf(node)) }];
  }
}

function converted(markdown: string): Piece[] {
  return fromMarkdown(markdown, {
    extensions: [gfm({ singleTilde: false })],
    mdastExtensions: [gfmFromMarkdown()],
  }).children.flatMap(block);
}

/** A model's Markdown in Slack's markup. What would be slow to parse is sent as it was written. */
export function fromModel(markdown: string): Piece[] {
  if (!isTooHardToParse(markdown)) return converted(markdown);
  // Long code blocks are the usual cause, and need no parser. This gives prose, a fence, its code, and prose again.
  const parts = markdown.split(CODE_BLOCK);
  const isPlain = isTooHardToParse(parts.filter((_, index) => index % 3 === 0).join("\n\n"));
  return parts.flatMap((text, index): Piece[] => {
    if (index % 3 === 0) return isPlain ? [{ text: escapeText(text.trim()) }] : converted(text);
    return index % 3 === 2 ? [{ code: true, text: escapeText(text) }] : [];
  });
}
