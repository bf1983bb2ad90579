import { type Span, spansOf, type Text } from "#core/text.ts";
import type { Style, Styled } from "../protocol.ts";

const SPAN_STYLES: Record<Span["style"], Style> = {
  code: "cyan",
  bold: "bold",
  link: "underline",
  good: "green",
  bad: "red",
};

export const styled = (text: string, ...styles: Style[]): Styled => ({ text, styles });

export function renderText(text: Text): Styled[] {
  return spansOf(text).map((span) =>
    typeof span === "string" ? styled(span) : styled(span.text, SPAN_STYLES[span.style]),
  );
}

/** Colours the text in backticks. The backticks are kept, because a terminal may have no colour. */
export function renderMessage(message: string): Styled[] {
  return message.split(/(`[^`\n]+`)/).map((part, index) => (index % 2 ? styled(part, "cyan") : styled(part)));
}

export function joinLines(lines: readonly Styled[][], separator = "\n"): Styled[] {
  return lines.flatMap((line, index) => (index === 0 ? line : [styled(separator), ...line]));
}
