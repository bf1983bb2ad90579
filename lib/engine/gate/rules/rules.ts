import { posix } from "node:path";
import { callLine, relativePath } from "#core/call-line.ts";
import { WORKSPACE } from "#core/constants.ts";
import { isUnder } from "#core/paths.ts";
import { matchesWildcard } from "#core/wildcard.ts";
import { absolutePath } from "#engine/tools/paths.ts";
import type { Rule } from "#platform/config/blocks/permission.ts";
import { formatForReason, inWorkspace, type RunPolicy, type ToolCall } from "../policy.ts";
import type { Subject } from "./subjects.ts";

/** After this many identical calls, the next one needs approval. */
const MAX_REPEATS = 4;

/** A rule that denies a call or requires approval for it. */
export interface Objection {
  effect: Exclude<Rule["effect"], "allow">;
  rule: string;
  reason: string;
  subject: string;
  /** True if the objection is to changing a file in the workspace. */
  isEdit?: boolean;
}

const VERBS = { ask: "asks about", escalate: "escalates", deny: "denies" };

const keyOf = ({ tools: [tool], text, key = text }: Subject): string => `${tool} ${key}`;
const coversAll = (pattern: string): boolean => /^\*+$/.test(pattern);

function applies({ tool, pattern, effect }: Rule, subject: Subject): boolean {
  if (!subject.tools.some((name) => matchesWildcard(tool, name))) return false;
  // A catch-all rule never blocks these, because a reviewer and a run in plan mode have no other way to finish.
  if (coversAll(tool) && subject.tools.some((name) => name === "submit_verdict" || name === "submit_plan"))
    return false;
  // A catch-all rule was already applied to the command, so it is not applied again to the command's files.
  if (subject.inCommand && coversAll(tool) && coversAll(pattern) && effect !== "allow") return false;
  if (coversAll(pattern)) return !subject.incidental && !subject.pipeline;
  if (subject.pipeline)
    return pattern.includes("|") && matchesWildcard(pattern.replace(/ ?\| ?/g, " | "), subject.text);
  if (subject.path) {
    const whole = pattern.replace(/^(~|\$HOME)(?=\/|$)/, absolutePath("~")).replace(/^\.\//, "");
    // The absolute path is tried too, so that `**/x` also matches an `x` at the top of the workspace.
    return [subject.text, subject.path, ...subject.spellings].some((text) => matchesWildcard(whole, text));
  }
  // A rule for `git status` can block `./git status` and `git -c core.pager=… status`, but cannot allow them.
  const others = effect === "allow" && !subject.incidental ? [] : subject.spellings;
  return [subject.text, ...others].some((text) => matchesWildcard(pattern, text));
}

/** Returns the last rule that matches, which is the one that wins, as in OpenCode. */
const ruleFor = (rules: readonly Rule[], subject: Subject): Rule | undefined =>
  rules.findLast((rule) => applies(rule, subject));

function objection(source: "config" | "repo", rule: Rule | undefined, subject: Subject): Objection | undefined {
  if (!rule || rule.effect === "allow") return undefined;
  const { tool, pattern, effect } = rule;
  const owner = source === "config" ? "This deployment's rule" : "The repo's rule";
  const what = subject.text ? `\`${formatForReason(subject.text)}\`` : subject.tools[0];
  return {
    effect,
    rule: `${source}:${tool}:${pattern}`,
    reason: `${owner} for ${tool} "${formatForReason(pattern)}" ${VERBS[effect]} ${what}.`,
    subject: keyOf(subject),
    isEdit: subject.tools.includes("edit") && inWorkspace(subject.path ?? ""),
  };
}

/** Applies the built-in rules. Only a rule in config.yaml that clearly targets the same thing overrides one. */
function builtInObjection({ tool }: ToolCall, about: Subject, configRule?: Rule): Objection | undefined {
  const {
    tools: [kind],
    path = "",
    text,
  } = about;
  const subject = keyOf(about);
  if (
    kind === "read" &&
    /^\.env(\.(?!example$).*)?$/s.test(posix.basename(path)) &&
    !configRule?.pattern.includes("env")
  ) {
    const reason = `${formatForReason(text)} may hold secrets, so it may not be read. Look for a .env.example.`;
    return { effect: "deny", rule: "builtin:env", reason, subject };
  }
  if (configRule?.tool === kind) return undefined;
  if (kind === "doom_loop") {
    const reason = `This ${tool} call has just been made ${MAX_REPEATS} times or more, with the same result.`;
    return { effect: "ask", rule: "builtin:repeat", reason, subject };
  }
  return undefined;
}

/** Rules name files from the top of a repo, so a file in another checkout is matched as if that were the main one. */
function asIfInMainRepo(subject: Subject, top: string): Subject {
  const { path = top, spellings } = subject;
  const moved = (text: string): string => (isUnder(top, text) ? WORKSPACE + text.slice(top.length) : text);
  return {
    ...subject,
    path: moved(path),
    text: relativePath(moved(path)),
    spellings: [path, ...spellings.flatMap((text) => [text, moved(text), relativePath(moved(text))])],
  };
}

/**
 * Returns every objection to a call. Each repo's rules are evaluated separately, so a repo's `allow` can override only
 * that repo's own rules. A file in a checkout answers to that repo alone. Anything else, such as a command, could act
 * on any checkout, so it answers to all of them.
 */
export function findObjections(
  call: ToolCall,
  subjects: Subject[],
  { rules, repoRules, otherRepos = [], repeats }: RunPolicy,
): Objection[] {
  const loop: Subject[] =
    repeats >= MAX_REPEATS
      ? [{ tools: ["doom_loop"], text: call.tool, key: callLine(call), spellings: [], incidental: false }]
      : [];
  const repos = [{ path: WORKSPACE, rules: repoRules }, ...otherRepos];
  return [...subjects, ...loop].flatMap((subject) => {
    const owner = repos.find(({ path }) => subject.path && isUnder(path, subject.path));
    const matched = owner && owner.path !== WORKSPACE ? asIfInMainRepo(subject, owner.path) : subject;
    const configRule = ruleFor(rules, matched);
    return [
      builtInObjection(call, subject, configRule),
      objection("config", configRule, subject),
      ...(owner ? [owner] : repos).map((repo) => objection("repo", ruleFor(repo.rules, matched), subject)),
    ].filter((found) => found !== undefined);
  });
}
