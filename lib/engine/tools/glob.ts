// Turns a glob into a regular expression for ripgrep, which matches in linear time, and inside the sandbox.

export const escapeRegex = (text: string): string => text.replace(/[\\.+*?()|[\]{}^$#&~-]/g, "\\$&");

const TOKEN = /\\.|\*\*\/|\*+|\[[!^]?[^/][^\]/]*\]|./gsu;

function classOf(token: string): string {
  const isNegated = /^\[[!^]./.test(token) && token.length > 3;
  const members = token
    .slice(isNegated ? 2 : 1, -1)
    .replace(/(.)-(.)|./gsu, (whole, from?: string, to?: string) =>
      from && to && from <= to ? `${escapeRegex(from)}-${escapeRegex(to)}` : escapeRegex(whole),
    );
  return isNegated ? `[^/${members}]` : `[${members}]`;
}

/**
 * Brackets also match themselves, and so do braces without a comma, because folders have names such as `[id]` and
 * `{{name}}`. `star` is what `*` matches.
 */
function translate(glob: string, star: string): string {
  const groups: string[][] = [];
  let choices: string[] = [];
  let current = "";
  for (const { 0: token, index } of glob.matchAll(TOKEN)) {
    const enclosing = groups.at(-1);
    if (token === "{") {
      groups.push([current, ...choices]);
      [current, choices] = ["", []];
    } else if (token === "," && enclosing) {
      choices.push(current);
      current = "";
    } else if (token === "}" && enclosing) {
      const group = choices.length > 0 ? [...choices, current].join("|") : `\\{?${current}\\}?`;
      [current = "", ...choices] = groups.pop() ?? [];
      current += `(?:${group})`;
    } else if (token === "**/") current += "(?:.*/)?";
    else if (token.startsWith("*")) current += token.length > 1 && glob[index - 1] === "/" ? ".*" : star;
    else if (token === "?") current += "[^/]";
    else if (token.startsWith("[") && token.length > 1) current += `(?:${classOf(token)}|${escapeRegex(token)})`;
    else current += escapeRegex(token.replace(/^\\(?=.)/s, ""));
  }
  return groups.length > 0 ? escapeRegex(glob) : current;
}

/**
 * Matches absolute paths. A glob with a slash is relative to one of `folders`, and one without matches names at any
 * depth.
 */
export function globRegex(glob: string, folders: readonly string[]): string {
  const starts = folders.map((folder) => escapeRegex(folder.replace(/\/?$/, "/")));
  const start = glob.includes("/") ? `^(?:${starts.join("|")}${glob.startsWith("/") ? "|" : ""})/?` : "/";
  return `${start}${translate(glob.replace(/^\.\//, ""), "[^/]*")}$`;
}

/** Matches as git's pathspecs do, where `*` crosses folders and a folder stands for its files, and at any depth. */
export function looseGlobRegex(glob: string, folder: string): string {
  const body = translate(glob.replace(/^\.?\//, "").replace(/\/$/, ""), ".*");
  return `^${escapeRegex(folder.replace(/\/?$/, "/"))}(?:.*/)?${body}(?:/.*)?$`;
}
