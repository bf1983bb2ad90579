// A rule that never matches fails silently, so each pattern is either interpreted as its author intended or rejected.
import { WORKSPACE } from "#core/constants.ts";

const PATH_TOOLS = ["read", "edit", "write", "external_directory"];
const SYSTEM_FOLDER = /^\/(workspace|tmp|home|opt|usr|etc|dev|proc|sys|run|var|root|s?bin|lib\w*)(\/|\*|$)|^\/\**$/;
const MAX_ALTERNATIVES = 64;

/** Cleans up pasted text: unusual spaces, invisible characters, curly quotes and enclosing quotes. */
export function normalizePastedText(text: string): string {
  return text
    .replace(/\p{Cf}/gu, "")
    .replace(/\p{Zs}|\t/gu, " ")
    .replace(/[“”„«»]/g, '"')
    .replace(/[‘’‚]/g, "'")
    .replace(/[＊∗]/g, "*")
    .trim()
    .replace(/^(["'`])((?:(?!\1).)*)\1$/, "$2")
    .trim();
}

/** Returns the reason that a pattern cannot match as intended, for mistakes that have no single obvious correction. */
export function findPatternMistake(tool: string, pattern: string): string | undefined {
  if (pattern === "") return 'the pattern is empty; write "*" to match everything';
  if (tool === "grep" || tool === "find") return undefined;
  if (/^\^|\.[*+]\$$|^\/.*(\.[*+]|\\[sdw]).*\/$/.test(pattern))
    return "a pattern is not a regular expression; use * for any text and ? for one character";
  if (pattern.includes("…")) return "… is not a wildcard; use * for any text";
  if (/^["'`]/.test(pattern) && !pattern.includes(pattern.charAt(0), 1)) return "its opening quote is never closed";
  if (/^(bash|read|edit|write|webfetch)\(.*\)$/i.test(pattern)) return "write only what is inside the parentheses";
  if (tool !== "bash") return undefined;
  if (/(^|[ *])-?[‐-―−]/.test(pattern)) return "it has a typographic dash; type - or -- in its place";
  if (/ (&&|\|\|) |; /.test(pattern.replace(/"[^"]*"|'[^']*'/g, "")))
    return "each command of a line is matched alone, so give each one its own rule";
  return undefined;
}

function expandBraces(pattern: string): string[] {
  let patterns = [""];
  for (const [index, piece] of pattern.split(/\{([^{},]*,[^{}]*)\}/).entries()) {
    const endings = index % 2 === 1 ? piece.split(",").map((option) => option.trim()) : [piece];
    patterns = patterns.flatMap((start) => endings.map((ending) => start + ending)).slice(0, MAX_ALTERNATIVES);
  }
  return patterns;
}

/** Claude Code writes a command's prefix as `npm publish:*`. */
const expandCommand = (pattern: string): string[] => [pattern.replace(/ +/g, " ").replace(/ ?:\*$/, " *")];

/** As in `.gitignore`: `secrets/` is a folder, `/secrets` starts at the top of the repo, and `**` may be no folder. */
function expandPath(pattern: string): string[] {
  const path = pattern.replaceAll("\\", "/").replace(/\/$/, "/*");
  const starts = path.startsWith("/") && !SYSTEM_FOLDER.test(path) ? [path, WORKSPACE + path] : [path];
  return starts.flatMap((start) => [start, start.replaceAll("/**/", "/")]);
}

/** Normalizes a URL pattern. URLs are matched whole, with a scheme, a lower-case host and a path of at least `/`. */
function expandUrl(pattern: string): string[] {
  const [, scheme = "*://", host = "", path = ""] = /^(?:domain:)?([^/]*:\/\/)?([^/]*)(.*)$/s.exec(pattern) ?? [];
  return [`${scheme}${host}`.toLowerCase() + (path || "/*")];
}

/** Returns the pattern together with its meanings in other tools' syntax, which users often copy. */
export function expandRulePattern(tool: string, pattern: string): string[] {
  const takesUrl = tool === "web_fetch" || tool === "browser";
  const expand = tool === "bash" ? expandCommand : takesUrl ? expandUrl : PATH_TOOLS.includes(tool) && expandPath;
  if (!expand || /^\*+$/.test(pattern)) return [pattern];
  // A decision cites the last matching rule, so the pattern as written goes last.
  return [...new Set([pattern, ...expandBraces(pattern).flatMap(expand)])].reverse();
}
