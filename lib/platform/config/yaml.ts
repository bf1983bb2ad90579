import { type Document, isMap, isNode, isPair, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { AppError, messageOf } from "#core/errors.ts";
import { findEmptyGuards } from "./empty-guards.ts";
import { configFileError, type LineError } from "./errors.ts";
import { findExceededLimit, TOO_DEEP } from "./yaml-limits.ts";

const INVALID_WHITESPACE = "a tab or a no-break space stands where YAML needs a plain space";

export interface Yaml {
  value: unknown;
  /** Mistakes that are valid YAML but do not mean what the author intended. */
  errors: LineError[];
  lineOf(path: PropertyKey[]): number;
}

/** Returns the offset of the deepest key of the path that exists in the file. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const part of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === part) : undefined;
    node = isSeq(node) ? node.items[Number(part)] : pair?.value;
    const mark = pair?.key ?? node;
    if (isNode(mark)) offset = mark.range?.[0] ?? offset;
  }
  return offset;
}

/**
 * Reports likely mistakes that YAML accepts. For example, it reads both `{ buffer: 20,000 }` and `buffer: 20.000` as
 * 20.
 */
function findMistakes(document: Document, report: (offset: number | undefined, message: string) => void): void {
  visit(document, {
    // Duplicate keys are found here, because the parser's check takes quadratic time.
    Map(_index, { items }) {
      const seen = new Set<string>();
      for (const key of items.map((pair) => pair.key).filter(isScalar)) {
        const name = String(key.value);
        if (seen.has(name)) report(key.range?.[0], `${key.source} is given twice`);
        seen.add(name);
      }
    },
    Pair(_index, { key, value }) {
      if (isScalar(key) && key.source?.includes("\u00a0")) report(key.range?.[0], INVALID_WHITESPACE);
      if (value === null && isScalar(key))
        report(
          key.range?.[0],
          `${key.source} has no value. Inside { }, a comma ends a value, and a colon needs a space after it`,
        );
    },
    Scalar(_index, { value, source = "", range }) {
      if (typeof value === "number" && /^[1-9]\d{0,2}\.000$/.test(source))
        report(range?.[0], `${source} could mean ${value} or ${value * 1000}; write one of those`);
    },
  });
}

/** Keeps a tool's version and a variable's value as they were typed. YAML would read `python: 3.10` as 3.1. */
function keepNumbersAsText(document: Document): void {
  visit(document, {
    Scalar(key, scalar, ancestors) {
      if (key !== "value" || typeof scalar.value !== "number") return;
      const keys = ancestors.filter(isPair).map((pair) => String(pair.key));
      if (keys.at(-3) === "environment" && /^(tools|env)$/.test(keys.at(-2) ?? "")) scalar.value = scalar.source;
    },
  });
}

/** Throws if the text is not YAML. */
export function readYaml(text: string, file: string): Yaml {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    merge: true,
    uniqueKeys: false,
    logLevel: "error",
  });
  const errors: LineError[] = [];
  const report = (offset = 0, message: string): void =>
    void errors.push({ line: lineCounter.linePos(offset).line, message });
  const overflow = document.errors.find(({ code }) => code === "RESOURCE_EXHAUSTION");
  if (overflow) throw configFileError(file, [{ line: lineCounter.linePos(overflow.pos[0]).line, message: TOO_DEEP }]);
  for (const { pos, message, code } of [...document.errors, ...document.warnings])
    report(pos[0], code === "MULTIPLE_DOCS" ? "a second document starts here; remove the ---" : message);
  if (errors.length > 0) {
    // Tabs and no-break spaces look like spaces, and the parser's errors for them are misleading.
    const whitespace = /^ *\t|^[^#\n]*?[:-]\u00a0|^ *\u00a0/m.exec(text);
    const cause = whitespace ? [{ line: lineCounter.linePos(whitespace.index).line, message: INVALID_WHITESPACE }] : [];
    throw configFileError(file, [...cause, ...errors]);
  }
  const excess = findExceededLimit(document);
  if (excess) {
    report(excess.offset, excess.message);
    throw configFileError(file, errors);
  }
  keepNumbersAsText(document);
  findMistakes(document, report);
  try {
    for (const path of findEmptyGuards(document.toJS({ maxAliasCount: -1 })))
      report(offsetOf(document, path), `${path.join(".")}: it is empty; give it a value, or remove the line`);
    // Any other key without a value, such as a block whose lines are all commented out, is treated as absent.
    const value = document.toJS({ maxAliasCount: -1, reviver: (_key, item) => item ?? undefined }) ?? {};
    return { value, errors, lineOf: (path) => lineCounter.linePos(offsetOf(document, path)).line };
  } catch (error) {
    throw new AppError("setup", `Cannot read ${file}: ${messageOf(error)}`);
  }
}

/** Returns a copy without the value at the path, or without its nearest existing ancestor. A list is removed whole. */
export function omitPath(value: unknown, [key, ...rest]: PropertyKey[]): unknown {
  if (key === undefined || typeof value !== "object" || !value || Array.isArray(value) || !Object.hasOwn(value, key))
    return undefined;
  const { [key]: inner, ...others } = value as Record<PropertyKey, unknown>;
  const kept = omitPath(inner, rest);
  return kept === undefined ? others : { ...others, [key]: kept };
}
