// A rule that loads and never matches guards nothing, and nobody finds out. So a pattern is read as it was meant, or refused.
import { WORKSPACE } from "#core/constants.ts";

const PATH_TOOLS = ["read", "edit", "write", "external_directory"];
const SYSTEM_FOLDER = /^\/(workspace|tmp|home|opt|usr|etc|dev|proc|sys|run|var|root|s?bin|lib\w*)(\/|\*|$)|^\/\**$/;
const MAX_ALTERNATIVES = 64;

/** Undoes what a word processor, a chat or a web page does to text: odd spaces, unseen characters and curly quotes. */
export function asTyped(text: string): string {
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

/** Why a pattern cannot match what its writer had in mind, where there is no one way to mend it. */
export function patternFault(tool: string, pattern: string): string | undefined {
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

function bracesExpanded(pattern: string): string[] {
  let patterns = [""];
  for (const [index, piece] of pattern.split(/\{([^{},]*,[^{}]*)\}/).entries()) {
    const endings = index % 2 === 1 ? piece.split(",").map((word) => word.trim()) : [piece];
    patterns = patterns.flatMap((start) => endings.map((ending) => start + ending)).slice(0, MAX_ALTERNATIVES);
  }
  return patterns;
}

/** Claude Code writes a command's prefix as `npm publish:*`. */
const ofCommand = (pattern: string): string[] => [pattern.replace(/ +/g, " ").replace(/ ?:\*$/, " *")];

/** As in `.gitignore`: `secrets/` is a folder, `/secrets` starts at the top of the repo, and `**` may be no folder. */
function ofPath(pattern: string): string[] {
  const path = pattern.replaceAll("\\", "/").replace(/\/$/, "/*");
  const starts = path.startsWith("/") && !SYSTEM_FOLDER.test(path) ? [path, WORKSPACE + path] : [path];
  return starts.flatMap((one) => [one, one.replaceAll("/**/", "/")]);
}

/** An address is matched whole, with its scheme, its host in lower case and at least a slash for its path. */
function ofAddress(pattern: string): string[] {
  const [, scheme = "*://", host = "", path = ""] = /^(?:domain:)?([^/]*:\/\/)?([^/]*)(.*)$/s.exec(pattern) ?? [];
  return [`${scheme}${host}`.toLowerCase() + (path || "/*")];
}

/** The pattern, and what it means in the other tools whose syntax people bring along. */
export function readingsOf(tool: string, pattern: string): string[] {
  const read = tool === "bash" ? ofCommand : tool === "web_fetch" ? ofAddress : PATH_TOOLS.includes(tool) && ofPath;
  if (!read || /^\*+$/.test(pattern)) return [pattern];
  // The last rule that matches is the one that is named, so the pattern as written goes last.
  return [...new Set([pattern, ...bracesExpanded(pattern).flatMap(read)])].reverse();
}
