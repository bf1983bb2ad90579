import { findNodeAtLocation, getNodeValue, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { type Rule, readRules } from "#config/blocks/permission.ts";
import { Fault } from "#core/errors.ts";

/** In the order that OpenCode merges them: a later file's rules come last. */
export const RULE_FILES = ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];

const MAX_FILE_CHARACTERS = 500_000;

function rulesIn(name: string, text: string): Rule[] {
  const fault = (offset: number, message: string): Fault =>
    new Fault(
      "setup",
      `The repo's rules cannot be read. ${name}:${text.slice(0, offset).split("\n").length}: ${message}. Fix that line on the default branch.`,
    );
  if (text.length > MAX_FILE_CHARACTERS) throw fault(0, `the file has more than ${MAX_FILE_CHARACTERS} characters`);

  const errors: ParseError[] = [];
  let root: ReturnType<typeof parseTree>;
  try {
    root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    throw fault(0, "the file is nested too deeply");
  }
  const [error] = errors;
  if (error)
    throw fault(
      error.offset,
      printParseErrorCode(error.error)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase(),
    );
  if (!root) return [];
  if (root.type !== "object") throw fault(root.offset, "expected an object");

  const file = getNodeValue(root);
  const read = (key: string, value: unknown): Rule[] =>
    readRules(value, (path, message) => {
      throw fault(findNodeAtLocation(root, [key, ...path])?.offset ?? 0, `${[key, ...path].join(".")}: ${message}`);
    });
  // OpenCode 1 also turns a tool off with `"tools": { "bash": false }`.
  const off = Object.entries(file.tools ?? {}).flatMap(([tool, on]) => (on === false ? [[tool, "deny"]] : []));
  return [
    ...read("tools", Object.fromEntries(off)),
    ...read("permission", file.permission),
    ...read("permissions", file.permissions),
  ];
}

/** The rules in a repo's own OpenCode files, by file name. Nothing else in those files is used. */
export function repoRules(files: ReadonlyMap<string, string>): Rule[] {
  return [...files].flatMap(([name, text]) => rulesIn(name, text));
}
