import { spansOf, type Text, toChat } from "#core/text.ts";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const MAX_LINK_CHARACTERS = 1500;

/** Breaks up three or more backticks with zero-width spaces, because Slack has no way to escape a code fence. */
export function breakCodeFences(text: string): string {
  return text.replace(/`{3,}/g, (run) => [...run].join("\u200b"));
}

/** Escapes text so that it cannot ping anyone or open a code block. */
export function escapeText(text: string): string {
  return breakCodeFences(text.replace(/[&<>]/g, (mark) => ENTITIES[mark] ?? mark));
}

/** Formats text as inline code, unless it contains a backtick or newline, which would end the span. */
export function inlineCode(text: string): string {
  return text === "" || /[`\n]/.test(text) ? escapeText(text) : `\`${escapeText(text)}\``;
}

/** Formats a link. Only web and mail URLs are linked, because mentions such as `<!channel|x>` use the same syntax. */
export function linkTo(url: string, label = ""): string {
  const address = escapeText(url.replace(/[|\s]/g, encodeURIComponent));
  const text = label === url ? "" : escapeText(label.replace(/\s+/g, " "));
  if (/^(https?:\/\/|mailto:)/i.test(url) && address.length + text.length <= MAX_LINK_CHARACTERS)
    return text ? `<${address}|${text}>` : `<${address}>`;
  return text ? `${text} (${escapeText(url)})` : escapeText(url);
}

/** Converts a command's reply to Slack's markup. */
export function textToSlack(text: Text): string {
  return spansOf(text)
    .map((span) => {
      if (typeof span === "string" || (span.style !== "code" && span.style !== "link")) return escapeText(toChat(span));
      return span.style === "code" ? inlineCode(span.text) : linkTo(span.text);
    })
    .join("");
}
