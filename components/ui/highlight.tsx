import { common, createLowlight } from "lowlight";
import type { ReactNode } from "react";

const lowlight = createLowlight(common);

/** Highlighting shares the server's event loop, and some grammars are slow on very long lines. */
const MAX_CHARACTERS = 20_000;
const LONG_LINE = /^.{1000}/m;

type Nodes = ReturnType<typeof lowlight.highlight>["children"];

const HAS_BLOCK_COMMENTS = /^([cm]?[jt]sx?|[ch](pp)?|cc|cs|java|kt|go|rs|php|swift|s?css|less)$/;

/** A hunk can start inside a block comment, whose prose would be coloured as code. */
function startsInComment(text: string, language: string): boolean {
  if (!HAS_BLOCK_COMMENTS.test(language)) return false;
  const lines = text.split("\n");
  const end = lines.findIndex((line) => !/^\s+\*(\s|\/|$)/.test(line));
  return end === -1 || (lines[end - 1]?.trimEnd().endsWith("*/") ?? false);
}

/** Returns the text as syntax-highlighted lines. `name` is a file path or a language name. */
export function highlightLines(text: string, name: string): ReactNode[] {
  const language = name.slice(name.lastIndexOf(".") + 1).toLowerCase();
  if (text.length > MAX_CHARACTERS || LONG_LINE.test(text) || !lowlight.registered(language)) return text.split("\n");

  let line: ReactNode[] = [];
  const lines = [line];
  function walk(nodes: Nodes, className?: string): void {
    for (const node of nodes) {
      if (node.type === "element") walk(node.children, [node.properties.className].flat().join(" "));
      if (node.type !== "text") continue;
      for (const [index, piece] of node.value.split("\n").entries()) {
        if (index > 0) {
          line = [];
          lines.push(line);
        }
        if (piece)
          line.push(
            className ? (
              <span key={line.length} className={className}>
                {piece}
              </span>
            ) : (
              piece
            ),
          );
      }
    }
  }
  const opening = startsInComment(text, language) ? "/*\n" : "";
  walk(lowlight.highlight(language, opening + text).children);
  return opening ? lines.slice(1) : lines;
}
