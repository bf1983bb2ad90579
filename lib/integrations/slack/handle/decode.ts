/** The names of the users and channels that a text mentions, keyed by id with its `@` or `#`. */
export type Names = ReadonlyMap<string, string>;

const TOKEN = /<([^<>|]*)(?:\|([^<>]*))?>/g;
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

const unescapeEntities = (text: string): string =>
  text.replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);

/** The ids that a text mentions, each with its `@` or `#`. */
export function mentionsIn(text: string): string[] {
  return [...new Set([...text.matchAll(TOKEN)].flatMap(([, target = ""]) => (/^[@#]\w+$/.test(target) ? target : [])))];
}

/** Whether Slack created this link from a bare domain or address, in which case the label is what the user typed. */
function wasTypedAs(target: string, label: string): boolean {
  return target === label || target.replace(/^(https?:\/\/|mailto:|tel:)/, "") === label;
}

function decodeToken(target: string, label: string | undefined, names: Names): string {
  const [sign = ""] = target;
  if (sign === "@" || sign === "#") return sign + (names.get(target) ?? (label || target.slice(1)));
  if (sign === "!") return label || `@${target.slice(1)}`;
  if (!label) return target;
  return wasTypedAs(target, label) ? label : `${label} (${target})`;
}

/** Converts Slack's markup to the text that the author saw. Dashes, quotes and spaces are unchanged. */
export function decodeProse(text: string, names: Names): string {
  return unescapeEntities(
    text.replace(TOKEN, (_, target: string, label?: string) => decodeToken(target, label, names)),
  );
}

/** Removes a leading or trailing mention of the bot. */
export function withoutMention(text: string, botId: string): string {
  const mention = `<@${botId}(?:\\|[^<>]*)?>`;
  return text
    .replace(new RegExp(`^\\s*([*_]?)${mention}\\1[:,]?`), "")
    .replace(new RegExp(`${mention}\\s*$`), "")
    .trim();
}

/** Strips the bold, italic and code marks that surround a pasted command, up to three layers. */
function stripFormatting(text: string, layers = 3): string {
  const [, , inner, code] = /^(?:(```|[*_])(.+)\1|`([^`]+)`)$/s.exec(text.trim()) ?? [];
  const rest = inner ?? code;
  return rest === undefined || layers === 0 ? text.trim() : stripFormatting(rest, layers - 1);
}

/**
 * Converts a message to a command line: a channel after `--channel` becomes its id, a user mention becomes the user's
 * name, and a link becomes its URL.
 */
export function decodeCommand(text: string, botId: string, names: Names): string {
  const line = stripFormatting(withoutMention(stripFormatting(text), botId));
  const decoded = line.replace(TOKEN, (_, target: string, label: string | undefined, at: number) => {
    if (target.startsWith("#") && /[-—–]channel[=\s]+["'“‘]?$/.test(line.slice(Math.max(0, at - 20), at)))
      return target.slice(1);
    if (target.startsWith("@")) return decodeToken(target, label, names).slice(1);
    return /^\w/.test(target) && !wasTypedAs(target, label ?? "") ? target : decodeToken(target, label, names);
  });
  return unescapeEntities(decoded);
}
