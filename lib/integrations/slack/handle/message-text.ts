// Reads what a message shows. Apps put their words in blocks and attachments, and often leave `text` empty.
import { asFields } from "#core/fields.ts";

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const stringOf = (value: unknown): string => (typeof value === "string" ? value : "");
const joined = (parts: string[], separator = "\n"): string => parts.filter(Boolean).join(separator);

/** Keeps literal text from being read as markup when the result is decoded. */
const literal = (value: unknown): string => stringOf(value).replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function link(url: unknown, label: string): string {
  return url && label ? `${label} (${literal(url)})` : label || literal(url);
}

/** Returns the text of a block, or of anything inside one, in Slack's markup. */
function blockText(block: unknown): string {
  if (typeof block === "string") return literal(block);
  if (Array.isArray(block)) return joined(block.map(blockText));
  if (!block) return "";
  const node = asFields(block);
  const elements = (separator: string): string => joined(listOf(node.elements).map(blockText), separator);
  switch (node.type) {
    case "mrkdwn":
      return stringOf(node.text);
    case "user":
      return `<@${node.user_id}>`;
    case "channel":
      return `<#${node.channel_id}>`;
    case "usergroup":
      return `<!subteam^${node.usergroup_id}>`;
    case "broadcast":
      return `<!${node.range}>`;
    case "emoji":
      return `:${node.name}:`;
    case "date":
      return literal(node.fallback ?? String(node.timestamp));
    case "link":
    case "button":
      return link(node.url, blockText(node.text));
    case "rich_text_section":
    case "rich_text_quote":
    case "rich_text_preformatted":
      return elements("");
    case "context":
    case "actions":
      return elements(" ");
    case "table":
      return joined(listOf(node.rows).map((row) => listOf(row).map(blockText).join(" | ")));
    default:
      // Slack keeps adding kinds of block, and they keep their words under the same few names.
      return blockText([
        ...[node.title, node.subtitle, node.label, node.text, node.body, node.description, node.alt_text],
        ...[node.fields, node.elements, node.child_blocks, node.accessory],
      ]);
  }
}

/** With blocks, `text` is usually a copy or a summary of them, so it is kept only where it adds something. */
function bodyText(text: unknown, blocks: unknown): string {
  const summary = stringOf(text);
  const shown = blockText(blocks);
  return joined([shown.includes(summary) ? "" : summary, shown]);
}

/** Returns the text of a forwarded message, a link's preview or an app's alert, in Slack's markup. */
export function attachmentText(attachment: unknown): string {
  const { pretext, title, title_link, text, blocks, message_blocks, fields, footer, fallback } = asFields(attachment);
  const forwarded = listOf(message_blocks).map((item) => asFields(item).message);
  const body = [
    stringOf(pretext),
    link(title_link, stringOf(title)),
    forwarded.length > 0
      ? joined(forwarded.map((message) => messageText({ text, ...asFields(message) })))
      : bodyText(text, blocks),
    ...listOf(fields)
      .map(asFields)
      .map((field) => joined([stringOf(field.title), stringOf(field.value)], ": ")),
  ];
  return joined([joined(body) || stringOf(fallback), stringOf(footer)]);
}

/** Returns all the text of a message, in Slack's markup. */
export function messageText(message: unknown): string {
  const { text, blocks, attachments, bot_id } = asFields(message);
  // What a person types is sent twice: as `text`, and as a rich text block.
  const added = listOf(blocks).filter((block) => bot_id || !text || asFields(block).type !== "rich_text");
  return joined([bodyText(text, added), ...listOf(attachments).map(attachmentText)]);
}
