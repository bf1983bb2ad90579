import { common, createLowlight } from "lowlight";
import type { ReactNode } from "react";

const lowlight = createLowlight(common);

/** Highlighting shares the server's event loop, and some grammars are slow on very long lines. */
const MAX_CHARACTERS = 20_000;
const LONG_LINE = /^.{1000}/m;

type Nodes = ReturnType<typeof lowlight.highlight>["children"];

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
  walk(lowlight.highlight(language, text).children);
  return lines;
}
