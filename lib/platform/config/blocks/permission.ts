import { z } from "zod";
import { closestMatch } from "#core/suggest.ts";
import { matchesWildcard } from "#core/wildcard.ts";
import { expandRulePattern, findPatternMistake, normalizePastedText } from "../rule-patterns.ts";

const MAX_RULES = 1000;
const MAX_PATTERN_CHARACTERS = 1000;
const EFFECTS = ["allow", "ask", "escalate", "deny"] as const;

export interface Rule {
  /** A tool's name, or a pattern of names. */
  tool: string;
  pattern: string;
  effect: (typeof EFFECTS)[number];
}

/** Maps the tool names that a rule may use, including OpenCode's, to our names. */
export const TOOL_NAMES: ReadonlyMap<string, string> = new Map([
  ...[
    "bash",
    "read",
    "edit",
    "write",
    "find",
    "grep",
    "skill",
    "subagent",
    "web_fetch",
    "web_search",
    "browser",
    "share_file",
  ].map((name) => [name, name] as const),
  ...["external_directory", "doom_loop", "list", "lsp"].map((name) => [name, name] as const),
  ...Object.entries({ shell: "bash", glob: "find", webfetch: "web_fetch", websearch: "web_search", task: "subagent" }),
  ...Object.entries({ patch: "edit", apply_patch: "edit", multiedit: "edit" }),
]);

/** OpenCode has these tools but runs never get them, so a rule for one is valid and has no effect. */
const NOT_OFFERED = /^(\w*search|batch|execute|question|todo(read|write)|plan_\w+)$/;

type Path = (string | number)[];
type Report = (path: Path, message: string) => void;
type Nearest = typeof closestMatch;

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** In 0.1.0 these tools' names began with `github_`. */
const FORGE_TOOLS = "read_file search_code read_issue read_pull_request read_checks comment open_pull_request".split(
  " ",
);

/** A rule that would have matched a tool by its old name, and does not by its new one, must not be silently ignored. */
function explainRenamed(tool: string): string | undefined {
  const matches = (name: string): boolean => matchesWildcard(tool.toLowerCase(), name);
  const renamed = FORGE_TOOLS.find((name) => matches(`github_${name}`) && !matches(`forge_${name}`));
  if (!renamed) return undefined;
  const suggestion = /^github/i.test(tool) ? tool.replace(/^github/i, "forge") : "forge_* or mcp__github__*";
  return `the tool github_${renamed} is now forge_${renamed}; write ${suggestion}`;
}

/** Returns the reason that a restricting rule could never match, if there is one. */
function explainUnmatchable({ tool, pattern }: Rule, findNearest: Nearest): string | undefined {
  if (!/^[\w*?-]+$/.test(tool))
    return 'this is not a tool\'s name; put a pattern under its tool, as in bash: { "rm *": deny }';
  if (TOOL_NAMES.has(tool) || tool === "plugin_agent" || /[*?]/.test(tool)) return findPatternMistake(tool, pattern);
  if (NOT_OFFERED.test(tool)) return undefined;
  // Plugin tools can have any name, so only a name close to a known tool is reported as a typo.
  const suggestion = findNearest(tool.toLowerCase(), [...TOOL_NAMES.keys()]);
  if (suggestion) return `unknown tool; did you mean ${suggestion}?`;
  return /^\*+$/.test(pattern) ? undefined : `${tool} takes allow, ask, escalate or deny, without patterns`;
}

/** Parses rules in OpenCode 1's format (an effect, or a map by tool) or OpenCode 2's (a list), keeping their order. */
export function readRules(value: unknown, report: Report, findNearest: Nearest = closestMatch): Rule[] {
  function checkRule(path: Path, name: string, pattern: string, effect: Rule["effect"]): Rule[] {
    const found = { tool: TOOL_NAMES.get(name.toLowerCase()) ?? name, pattern, effect };
    const problem = explainRenamed(name) ?? (effect === "allow" ? undefined : explainUnmatchable(found, findNearest));
    if (problem) report(path, problem);
    return [found];
  }
  function rule(path: Path, tool: unknown, pattern: unknown, setting: unknown): Rule[] {
    const effect = EFFECTS.find((known) => known === setting);
    if (typeof tool !== "string" || typeof pattern !== "string")
      report(path, "expected an action, a resource and an effect");
    else if (!effect) report(path, 'expected one of "allow", "ask", "deny", "escalate"');
    else if (Math.max(tool.length, pattern.length) > MAX_PATTERN_CHARACTERS)
      report(path.slice(0, 1), `a pattern may have up to ${MAX_PATTERN_CHARACTERS} characters`);
    else return checkRule(path, normalizePastedText(tool), normalizePastedText(pattern), effect);
    return [];
  }
  function parseListItem(item: unknown, index: number): Rule[] {
    const { action, resource = "*", effect, ...rest } = isMap(item) ? item : ({} as Record<string, unknown>);
    for (const key of Object.keys(rest)) report([index, key], "unknown key; a rule has action, resource and effect");
    return rule([index], action, resource, effect);
  }
  function parseToolEntry([tool, setting]: [string, unknown]): Rule[] {
    if (!isMap(setting)) return setting === undefined ? [] : rule([tool], tool, "*", setting);
    return Object.entries(setting).flatMap(([pattern, effect]) => rule([tool, pattern], tool, pattern, effect));
  }

  if (value == null) return [];
  const rules = Array.isArray(value)
    ? value.flatMap(parseListItem)
    : isMap(value)
      ? Object.entries(value).flatMap(parseToolEntry)
      : rule([], "*", "*", value);
  if (rules.length > MAX_RULES) report([], `use at most ${MAX_RULES} rules`);
  // `allow` patterns are not expanded, because a guess must never widen what is allowed.
  return rules.flatMap((parsed) =>
    parsed.effect === "allow"
      ? parsed
      : expandRulePattern(parsed.tool, parsed.pattern).map((pattern) => ({ ...parsed, pattern })),
  );
}

export const permissionBlock = z
  .unknown()
  .optional()
  .transform((value, context) =>
    readRules(value, (path, message) => context.addIssue({ code: "custom", path, message })),
  )
  .describe("Rules that allow, ask about, escalate or deny tool calls, in OpenCode's syntax");
