import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { isTooHardToParse } from "#core/markdown-limits.ts";
import type { Style, Styled } from "../protocol.ts";
import { alignRows } from "./table.ts";
import { joinLines, styled } from "./text.ts";
import { wrap } from "./wrap.ts";

const plainOf = (parts: Styled[]): string => parts.map(({ text }) => text).join("");

const addStyle = (style: Style, parts: Styled[]): Styled[] =>
  parts.map(({ text, styles }) => styled(text, style, ...styles));

function indent(parts: Styled[], first: Styled, rest: string): Styled[] {
  return [first, ...parts.map((part) => ({ ...part, text: part.text.replaceAll("\n", `\n${rest}`) }))];
}

function render(node: Nodes, source: string, columns: number): Styled[] {
  const children = (separator = "", width = columns): Styled[] =>
    "children" in node
      ? joinLines(
          node.children.map((child) => render(child, source, width)),
          separator,
        )
      : [];
  switch (node.type) {
    case "root":
      return children("\n\n");
    case "paragraph":
      return wrap(children(), columns);
    case "tableCell":
      return children();
    case "text":
      return [styled(node.value)];
    case "break":
      return [styled("\n")];
    case "heading":
    case "strong":
      return addStyle("bold", children());
    case "emphasis":
      return addStyle("italic", children());
    case "delete":
      return addStyle("strikethrough", children());
    case "inlineCode":
      return [styled(node.value, "cyan")];
    case "code":
      return indent([styled(node.value, "cyan")], styled("  "), "  ");
    case "blockquote":
      return indent(addStyle("dim", children("\n\n", columns - 2)), styled("│ ", "dim"), "│ ");
    case "link": {
      // The address is always shown, so that a label cannot hide where a link leads.
      const label = children();
      const address = styled(node.url, "underline");
      return plainOf(label) === node.url ? [address] : [...label, styled(" ("), address, styled(")")];
    }
    case "list":
      return joinLines(
        node.children.map((item, index) => {
          const bullet = node.ordered ? `${(node.start ?? 1) + index}. ` : "• ";
          const box = typeof item.checked === "boolean" ? `[${item.checked ? "x" : " "}] ` : "";
          const mark = styled(bullet + box, "dim");
          return indent(render(item, source, columns - mark.text.length), mark, " ".repeat(bullet.length));
        }),
      );
    case "listItem":
      return children("\n");
    case "table": {
      const [head, ...rows] = node.children.map((row) =>
        row.children.map((cell) => plainOf(render(cell, source, columns))),
      );
      const width = Math.max(head?.length ?? 0, ...rows.map((row) => row.length));
      const cells = (row: string[] = [], ...styles: Style[]): Styled[] =>
        Array.from({ length: width }, (_, index) => styled(row[index] ?? "", ...styles));
      return alignRows([cells(head, "bold"), ...rows.map((row) => cells(row))]);
    }
    default:
      // Anything else, such as HTML or an image, stays as it was written.
      return [styled(source.slice(node.position?.start.offset, node.position?.end.offset))];
  }
}

export function renderMarkdown(source: string, columns: number): Styled[] {
  if (isTooHardToParse(source)) return [styled(source)];
  return render(fromMarkdown(source, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }), source, columns);
}
