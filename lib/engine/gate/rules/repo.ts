import { distance } from "fastest-levenshtein";
import {
  findNodeAtLocation,
  getNodePath,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { AppError } from "#core/errors.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { readFiles } from "#machine/git/read-files.ts";
import { type Rule, readRules } from "#platform/config/blocks/permission.ts";
import { normalizePastedText } from "#platform/config/rule-patterns.ts";

/** The files that may hold a repo's rules, in OpenCode's merge order: a later file's rules come last. */
export const RULE_FILES = ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];

const MAX_FILE_CHARACTERS = 500_000;

/** The keys that hold rules, in the order that they apply. */
const KEYS = ["tools", "permission", "permissions"];
/** At the top level of the file, these keys can only be rules that were meant to be inside `permission`. */
const MISPLACED = ["bash", "read", "edit", "write", "webfetch", "external_directory"];

type Report = (node: Node, message: string) => never;

/**
 * Returns the known name that `word` is a typo of. Only one wrong letter or a swap counts, because a repo's file may
 * also name tools and settings that only OpenCode knows.
 */
function findTypo(word: string, known: readonly string[]): string | undefined {
  const letters = (text: string): string => [...text].sort().join("");
  return known.find(
    (name) => distance(word, name) <= 1 || (distance(word, name) === 2 && letters(word) === letters(name)),
  );
}

/** Rejects duplicate keys. JSON keeps only the last one, which would silently drop the rules under the first. */
function requireUniqueKeys(node: Node, report: Report): void {
  const seen = new Set<string>();
  for (const { children: [key, value] = [] } of node.type === "object" ? (node.children ?? []) : []) {
    if (value && seen.has(key?.value)) report(value, "it is given twice");
    seen.add(key?.value);
  }
  for (const child of node.children ?? []) requireUniqueKeys(child, report);
}

/** OpenCode 1 also turns a tool off with `"tools": { "bash": false }`. */
function toolsTurnedOff(node: Node, report: Report): Record<string, string> {
  const tools = Object.entries(getNodeValue(node) ?? {});
  if (tools.some(([, on]) => typeof on !== "boolean") || node.type === "boolean")
    report(node, "expected true or false for each tool");
  return Object.fromEntries(tools.filter(([, on]) => !on).map(([tool]) => [tool, "deny"]));
}

function rulesOfBlock(key: string, node: Node, report: Report): Rule[] {
  requireUniqueKeys(node, report);
  const value = key === "tools" ? toolsTurnedOff(node, report) : getNodeValue(node);
  return readRules(value, (path, message) => report(findNodeAtLocation(node, path) ?? node, message), findTypo);
}

function rulesIn(name: string, text: string): Rule[] {
  const ruleError = (offset: number, message: string): AppError =>
    new AppError(
      "setup",
      `The repo's rules cannot be read. ${name}:${text.slice(0, offset).split("\n").length}: ${message}. Fix that line on the default branch.`,
    );
  if (text.length > MAX_FILE_CHARACTERS) throw ruleError(0, `the file has more than ${MAX_FILE_CHARACTERS} characters`);

  const errors: ParseError[] = [];
  let root: ReturnType<typeof parseTree>;
  try {
    root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    throw ruleError(0, "the file is nested too deeply");
  }
  const [error] = errors;
  if (error && /^[“”‘’\u00a0\u202f\u200b]/.test(text.slice(error.offset)))
    throw ruleError(error.offset, "a curly quote or a no-break space stands where JSON needs a plain one");
  if (error)
    throw ruleError(
      error.offset,
      printParseErrorCode(error.error)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase(),
    );
  if (!root) return [];
  if (root.type !== "object") throw ruleError(root.offset, "expected an object");

  const report = (node: Node, message: string): never => {
    throw ruleError(node.offset, `${getNodePath(node).join(".")}: ${message}`);
  };
  const blocks = (root.children ?? []).flatMap(({ children: [key, node] = [] }) => {
    const name = normalizePastedText(key?.value).toLowerCase();
    if (!node || KEYS.includes(name)) return node ? [{ name, node }] : [];
    const meant = findTypo(name, KEYS);
    if (meant) report(node, `unknown key; did you mean ${meant}?`);
    if (MISPLACED.includes(name)) report(node, "this rule belongs inside permission");
    return [];
  });
  return KEYS.flatMap((key) =>
    blocks.filter(({ name }) => name === key).flatMap(({ node }) => rulesOfBlock(key, node, report)),
  );
}

/** Parses the rules in a repo's OpenCode config files, given as a map of name to text. Other settings are ignored. */
export function parseRepoRules(files: ReadonlyMap<string, string>): Rule[] {
  return [...files].flatMap(([name, text]) => rulesIn(name, text));
}

/** Reads the rules that a repo sets for itself from its default branch. */
export async function loadRepoRules(mirror: Mirror): Promise<Rule[]> {
  return parseRepoRules(await readFiles(mirror, RULE_FILES));
}
