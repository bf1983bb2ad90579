/** Names for the people and channels that a text mentions, by id. */
export type Names = ReadonlyMap<string, string>;

const TOKEN = /<([^<>|]*)(?:\|([^<>]*))?>/g;
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

const unescaped = (text: string): string => text.replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);

/** The ids that a text mentions, each with its `@` or `#`. */
export function mentionsIn(text: string): string[] {
  return [...new Set([...text.matchAll(TOKEN)].flatMap(([, target = ""]) => (/^[@#]\w+$/.test(target) ? target : [])))];
}

/** Slack links a bare domain or address by itself, and keeps what was typed as the label. */
function wasTypedAs(target: string, label: string): boolean {
  return target === label || target.replace(/^(https?:\/\/|mailto:|tel:)/, "") === label;
}

function plain(target: string, label: string | undefined, names: Names): string {
  const [sign = ""] = target;
  if (sign === "@" || sign === "#") return sign + (names.get(target) ?? (label || target.slice(1)));
  if (sign === "!") return label || `@${target.slice(1)}`;
  if (!label) return target;
  return wasTypedAs(target, label) ? label : `${label} (${target})`;
}

/** A message as its writer saw it. Dashes, quotes and spaces stay as they are. */
export function decodeProse(text: string, names: Names): string {
  return unescaped(text.replace(TOKEN, (_, target: string, label?: string) => plain(target, label, names)));
}

/** A message without the mention that it starts or ends with. */
export function withoutMention(text: string, botId: string): string {
  const mention = `<@${botId}(?:\\|[^<>]*)?>`;
  return text
    .replace(new RegExp(`^\\s*([*_]?)${mention}\\1[:,]?`), "")
    .replace(new RegExp(`${mention}\\s*$`), "")
    .trim();
}

/** A pasted command brings its bold, italics or code marks along, each once at most. */
function unwrapped(text: string, layers = 3): string {
  const [, , inner, code] = /^(?:(```|[*_])(.+)\1|`([^`]+)`)$/s.exec(text.trim()) ?? [];
  const rest = inner ?? code;
  return rest === undefined || layers === 0 ? text.trim() : unwrapped(rest, layers - 1);
}

/** A message as a command line: a channel after `--channel` is its id, a person is their name, and a link is its address. */
export function decodeCommand(text: string, botId: string, names: Names): string {
  const line = unwrapped(withoutMention(unwrapped(text), botId));
  const decoded = line.replace(TOKEN, (_, target: string, label: string | undefined, at: number) => {
    if (target.startsWith("#") && /[-—–]channel[=\s]+["'“‘]?$/.test(line.slice(Math.max(0, at - 20), at)))
      return target.slice(1);
    if (target.startsWith("@")) return plain(target, label, names).slice(1);
    return /^\w/.test(target) && !wasTypedAs(target, label ?? "") ? target : plain(target, label, names);
  });
  return unescaped(decoded);
}
