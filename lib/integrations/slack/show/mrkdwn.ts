import { spansOf, type Text, toChat } from "#core/text.ts";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const MAX_LINK_CHARACTERS = 1500;

/** Slack has no escape for backticks, so a run that would open a code block is parted invisibly. */
export function withoutFences(text: string): string {
  return text.replace(/`{3,}/g, (run) => [...run].join("\u200b"));
}

/** Text that pings nobody and opens no code block. */
export function escapeText(text: string): string {
  return withoutFences(text.replace(/[&<>]/g, (mark) => ENTITIES[mark] ?? mark));
}

/** A backtick inside would end the span, so such text is left unmarked. */
export function inlineCode(text: string): string {
  return text === "" || /[`\n]/.test(text) ? escapeText(text) : `\`${escapeText(text)}\``;
}

/** Only the web and mail are linked: `<!channel|x>` and `<@U1|x>` have a link's shape too. */
export function linkTo(url: string, label = ""): string {
  const address = escapeText(url.replace(/[|\s]/g, encodeURIComponent));
  const words = label === url ? "" : escapeText(label.replace(/\s+/g, " "));
  if (/^(https?:\/\/|mailto:)/i.test(url) && address.length + words.length <= MAX_LINK_CHARACTERS)
    return words ? `<${address}|${words}>` : `<${address}>`;
  return words ? `${words} (${escapeText(url)})` : escapeText(url);
}

/** A command's answer in Slack's markup. */
export function fromText(text: Text): string {
  return spansOf(text)
    .map((span) => {
      if (typeof span === "string" || span.style === "bold") return escapeText(toChat(span));
      return span.style === "code" ? inlineCode(span.text) : linkTo(span.text);
    })
    .join("");
}
