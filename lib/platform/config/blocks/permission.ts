import { z } from "zod";
import { nearest } from "#core/suggest.ts";
import { asTyped, patternFault, readingsOf } from "../rule-patterns.ts";

const MAX_RULES = 1000;
const MAX_PATTERN_CHARACTERS = 1000;
const EFFECTS = ["allow", "ask", "deny"] as const;

export interface Rule {
  /** A tool's name, or a pattern of names. */
  tool: string;
  pattern: string;
  effect: (typeof EFFECTS)[number];
}

/** OpenCode's names for tools, and ours. */
export const TOOL_NAMES: ReadonlyMap<string, string> = new Map([
  ...["bash", "read", "edit", "write", "find", "grep", "skill", "subagent", "web_fetch"].map(
    (name) => [name, name] as const,
  ),
  ...["external_directory", "doom_loop", "list", "lsp"].map((name) => [name, name] as const),
  ...Object.entries({ shell: "bash", glob: "find", webfetch: "web_fetch", task: "subagent" }),
  ...Object.entries({ patch: "edit", apply_patch: "edit", multiedit: "edit" }),
]);

/** OpenCode has these tools and no run does, so a rule about one is sound and has nothing to match. */
const NOT_OFFERED = /^(\w*search|batch|execute|question|todo(read|write)|plan_\w+)$/;

type Path = (string | number)[];
type Report = (path: Path, message: string) => void;
type Nearest = typeof nearest;

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Why a rule that asks or denies would never match. */
function guardFault({ tool, pattern }: Rule, nearestOf: Nearest): string | undefined {
  if (!/^[\w*?-]+$/.test(tool))
    return 'this is not a tool\'s name; put a pattern under its tool, as in bash: { "rm *": deny }';
  if (TOOL_NAMES.has(tool) || tool === "plugin_agent" || /[*?]/.test(tool)) return patternFault(tool, pattern);
  if (NOT_OFFERED.test(tool)) return undefined;
  // Plugins bring tools of any name, so only a near miss can be called a mistake.
  const meant = nearestOf(tool.toLowerCase(), [...TOOL_NAMES.keys()]);
  if (meant) return `unknown tool; did you mean ${meant}?`;
  return /^\*+$/.test(pattern) ? undefined : `${tool} takes allow, ask or deny, without patterns`;
}

/** Reads OpenCode 1's form (a word, or a map by tool) or OpenCode 2's (a list), keeping the order. */
export function readRules(value: unknown, report: Report, nearestOf: Nearest = nearest): Rule[] {
  function checked(path: Path, name: string, pattern: string, effect: Rule["effect"]): Rule[] {
    const found = { tool: TOOL_NAMES.get(name.toLowerCase()) ?? name, pattern, effect };
    const fault = effect === "allow" ? undefined : guardFault(found, nearestOf);
    if (fault) report(path, fault);
    return [found];
  }
  function rule(path: Path, tool: unknown, pattern: unknown, given: unknown): Rule[] {
    const effect = EFFECTS.find((word) => word === given);
    if (typeof tool !== "string" || typeof pattern !== "string")
      report(path, "expected an action, a resource and an effect");
    else if (!effect) report(path, 'expected one of "allow", "ask", "deny"');
    else if (Math.max(tool.length, pattern.length) > MAX_PATTERN_CHARACTERS)
      report(path.slice(0, 1), `a pattern may have up to ${MAX_PATTERN_CHARACTERS} characters`);
    else return checked(path, asTyped(tool), asTyped(pattern), effect);
    return [];
  }
  function listed(item: unknown, index: number): Rule[] {
    const { action, resource = "*", effect, ...rest } = isMap(item) ? item : ({} as Record<string, unknown>);
    for (const key of Object.keys(rest)) report([index, key], "unknown key; a rule has action, resource and effect");
    return rule([index], action, resource, effect);
  }
  function ofTool([tool, given]: [string, unknown]): Rule[] {
    if (!isMap(given)) return given === undefined ? [] : rule([tool], tool, "*", given);
    return Object.entries(given).flatMap(([pattern, effect]) => rule([tool, pattern], tool, pattern, effect));
  }

  if (value == null) return [];
  const rules = Array.isArray(value)
    ? value.flatMap(listed)
    : isMap(value)
      ? Object.entries(value).flatMap(ofTool)
      : rule([], "*", "*", value);
  if (rules.length > MAX_RULES) report([], `use at most ${MAX_RULES} rules`);
  // An allow is never widened by a guess at what it meant.
  return rules.flatMap((one) =>
    one.effect === "allow" ? one : readingsOf(one.tool, one.pattern).map((pattern) => ({ ...one, pattern })),
  );
}

export const permissionBlock = z
  .unknown()
  .optional()
  .transform((value, context) =>
    readRules(value, (path, message) => context.addIssue({ code: "custom", path, message })),
  )
  .describe("Rules that allow, ask about or deny tool calls, in OpenCode's syntax");
