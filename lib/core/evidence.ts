import { code, headline, joinText, outcome, type Text } from "./text.ts";

export type CheckResult = {
  command: string;
  passed: boolean;
  /** Set if it failed, and also fails on the base and where the change left it. It then does not count. */
  failsOnBase?: boolean;
};

/** What the server found when it examined one pushed commit. */
export type Findings = {
  repo: string;
  commit: string;
  checks: CheckResult[];
  /** The existing test files that the branch changes or deletes. */
  changedTests: string[];
  deletedTests: string[];
};

/** What the server saw of a change. The model has no way to write any of it. */
export type Evidence = Findings & {
  /** The calls in the thread that a person allowed. */
  approved: { call: string; by: string }[];
  /** The commit that a later push moved the branch to. The evidence says nothing about that one. */
  supersededBy?: string;
};

export const countsAgainstChange = ({ passed, failsOnBase }: CheckResult): boolean => !passed && !failsOnBase;

export function checkOutcome({ passed, failsOnBase }: CheckResult): string {
  if (passed) return "passed";
  return failsOnBase ? "failed, and also fails on the base" : "failed";
}

export const shortCommit = (commit: string): string => commit.slice(0, 7);

export function staleNotice(supersededBy: string): string {
  return `Stale: the branch has since moved to ${shortCommit(supersededBy)}`;
}

const MAX_LISTED = 5;

/** A model chooses file names and commands, so they must not be able to end their span and pose as a line of ours. */
const quoted = (text: string): Text =>
  code(headline(text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]+/gu, " ").replaceAll("`", "'"), 120));

export function listLine(label: string, items: readonly Text[]): Text[] {
  const more = items.length > MAX_LISTED ? ` and ${items.length - MAX_LISTED} more` : "";
  return items.length > 0 ? [[`- ${label}: `, joinText(items.slice(0, MAX_LISTED), ", "), more]] : [];
}

/** The evidence block, as chat, the CLI and a pull request show it. */
export function evidenceLines(evidence: Evidence, namesRepo = false): Text[] {
  const { repo, commit, checks, changedTests, deletedTests, approved, supersededBy } = evidence;
  const subject = ["Evidence for ", code(shortCommit(commit)), namesRepo ? [" in ", code(repo)] : []];
  return [
    [subject, supersededBy ? `. ${staleNotice(supersededBy)}.` : ":"],
    ...checks.map((check) => ["- ", quoted(check.command), " ", outcome(check.passed, checkOutcome(check))]),
    ...(checks.length === 0 ? ["- The repo has no required checks, so the server ran none"] : []),
    ...listLine("Tests changed", changedTests.map(quoted)),
    ...listLine("Tests deleted", deletedTests.map(quoted)),
    ...listLine(
      "Approved by a person",
      approved.map(({ call, by }) => [quoted(call), ` (${by})`]),
    ),
  ];
}
