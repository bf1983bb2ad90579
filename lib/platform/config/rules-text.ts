import { readFile } from "node:fs/promises";
import { parse, stringify } from "yaml";
import { AppError, messageOf } from "#core/errors.ts";
import { asFields, hasFields } from "#core/fields.ts";
import { describeProblem, invalidInput, type Problem } from "#core/input.ts";
import { type Rule, readRules } from "./blocks/permission.ts";
import { configFileError } from "./errors.ts";
import { readYaml } from "./yaml.ts";

const MAX_DRAFT_CHARACTERS = 256 * 1024;

/** A draft may be the rules alone, or any part of config.yaml that has the `permission` key. */
function parseRules(draft: unknown): { rules: Rule[]; problems: Problem[] } {
  const isWrapped = hasFields(draft) && "permission" in draft;
  const problems: Problem[] = [];
  const rules = readRules(isWrapped ? draft.permission : draft, (path, message) =>
    problems.push({ path: isWrapped ? ["permission", ...path] : path, message }),
  );
  return { rules, problems };
}

function parseText(text: string): Rule[] {
  if (text.length > MAX_DRAFT_CHARACTERS) throw new Error("A draft may have up to 256 KiB, as config.yaml may.");
  const { errors, lineOf } = readYaml(text, "draft");
  if (errors.length > 0) throw configFileError("draft", errors);
  // `readYaml` drops a key with no value, and here that would silently drop a rule.
  const { rules, problems } = parseRules(parse(text, { merge: true }));
  if (problems.length === 0) return rules;
  throw configFileError(
    "draft",
    problems.map((problem) => ({ line: lineOf(problem.path), message: describeProblem(problem) })),
  );
}

/** Reads draft rules, given as a value or as YAML or JSON text. They are checked as those in config.yaml are. */
export function readDraft(draft: unknown): Rule[] {
  if (typeof draft !== "string") {
    const { rules, problems } = parseRules({ permission: asFields(draft).permission ?? draft });
    if (problems.length > 0) throw invalidInput(problems);
    return rules;
  }
  try {
    return parseText(draft.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"));
  } catch (error) {
    throw new AppError("invalid", messageOf(error));
  }
}

/** Returns the `permission` block of a config file as YAML, or nothing if it has none or cannot be read. */
export async function readRulesText(configFile: string): Promise<string> {
  try {
    const { permission } = asFields(readYaml(await readFile(configFile, "utf8"), configFile).value);
    return permission === undefined ? "" : stringify({ permission }, { lineWidth: 0 });
  } catch {
    return "";
  }
}
