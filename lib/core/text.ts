import { sliceText } from "./cut.ts";

/** A command's formatted result. Values are kept apart from markup, so that each surface can escape them. */
export type Text = string | Span | readonly Text[];

export interface Span {
  style: "code" | "bold" | "link" | "good" | "bad";
  text: string;
}

export const code = (text: string): Span => ({ style: "code", text });
export const bold = (text: string): Span => ({ style: "bold", text });
export const link = (url: string): Span => ({ style: "link", text: url });
/** A word for an outcome, which surfaces that have colours show in green or red. */
export const outcome = (isGood: boolean, text: string): Span => ({ style: isGood ? "good" : "bad", text });

export function joinText(parts: readonly Text[], separator: string): Text {
  return parts.flatMap((part, index) => (index === 0 ? [part] : [separator, part]));
}

export function lines(parts: readonly Text[]): Text {
  return joinText(parts, "\n");
}

/** One line for each item, or `empty` if there are none. */
export function listText<Item>(items: readonly Item[], empty: Text, line: (item: Item) => Text): Text {
  return items.length > 0 ? lines(items.map((item) => line(item))) : empty;
}

export function spansOf(text: Text): (string | Span)[] {
  return typeof text === "string" || "style" in text ? [text] : text.flatMap(spansOf);
}

export function toPlain(text: Text): string {
  return spansOf(text)
    .map((span) => (typeof span === "string" ? span : span.text))
    .join("");
}

const MARKS = { code: "`", bold: "*", link: "", good: "", bad: "" };

export function toChat(text: Text): string {
  return spansOf(text)
    .map((span) => (typeof span === "string" ? span : MARKS[span.style] + span.text + MARKS[span.style]))
    .join("");
}

/** The first line of a text, cut to a length. */
export function headline(text: string, length = 80): string {
  const [first = ""] = text.trim().split("\n", 1);
  return first.length > length ? `${sliceText(first, 0, length - 1).toWellFormed()}…` : first;
}
