import { type Command, formatResult } from "#core/command.ts";
import { asFields } from "#core/fields.ts";
import { toPlain } from "#core/text.ts";
import type { Styled } from "../protocol.ts";
import { renderMarkdown } from "./markdown.ts";
import { renderTable } from "./table.ts";
import { renderText, styled } from "./text.ts";
import { wrap } from "./wrap.ts";

function renderDiff(diff: string): Styled[] {
  return diff.split(/(?<=\n)/).map((line) => {
    if (/^(diff |--- |\+\+\+ )/.test(line)) return styled(line, "bold");
    if (line.startsWith("@@")) return styled(line, "cyan");
    return line.startsWith("+") ? styled(line, "green") : line.startsWith("-") ? styled(line, "red") : styled(line);
  });
}

/** Returns a command's result as a terminal shows it. */
export function renderResult(definition: Command, result: unknown, columns: number): Styled[] {
  const rows = definition.table?.(result) ?? [];
  if (rows.length > 0) {
    const { next } = asFields(result);
    return [...renderTable(rows, columns), ...(next ? [styled(`\nFor more, add --cursor ${next}`, "dim")] : [])];
  }
  const markdown = definition.markdown?.(result);
  if (markdown) return renderMarkdown(markdown, columns);
  const text = formatResult(definition, result);
  // Other results may be copied into a file, which added line breaks would damage.
  if (definition.name.endsWith(".list")) return wrap(renderText(text), columns);
  const plain = toPlain(text);
  return definition.verbatim && plain.startsWith("diff --git") ? renderDiff(plain) : renderText(text);
}
