import { stripVTControlCharacters } from "node:util";
import { sliceText } from "#core/cut.ts";
import { messageOf } from "#core/errors.ts";
import { receiptKey } from "#features/forges/receipts.ts";
import type { HostedRepo } from "#features/forges/repos.ts";
import type { ForgeRepo } from "#machine/git/forge.ts";
import type { CheckResults, CommitCheck } from "#machine/git/forge-data.ts";
import type { PullChecks } from "#platform/db/generated/client.ts";

/** How long a forge gets to start a commit's first check, and how long all the checks get to finish. */
export const CHECKS_START_MS = 20_000;
export const CHECKS_TIMEOUT_MS = 30 * 60_000;

const MAX_NAMES = 20;
const MAX_LOGS = 5;
const LOG_LINES = 200;
const LOG_CHARACTERS = 12_000;

export const failedChecks = ({ checks }: CheckResults): CommitCheck[] =>
  checks.filter(({ outcome }) => outcome === "failed");

export const checkKey = (hosted: HostedRepo, number: number, commit: string, { name }: CommitCheck): string =>
  receiptKey(hosted, "check", number, commit, name.slice(0, 300));

/** Sums up a commit's checks, `ageMs` after the commit appeared on a pull request. */
export function stateOfChecks({ checks, hasMore }: CheckResults, ageMs: number): PullChecks {
  if (checks.length === 0) return ageMs < CHECKS_START_MS ? "running" : "none";
  // Wait for every check to finish, so that one round can fix all the failures.
  if (ageMs < CHECKS_TIMEOUT_MS && (hasMore || checks.some(({ outcome }) => outcome === "running"))) return "running";
  if (checks.some(({ outcome }) => outcome === "failed")) return "failed";
  return !hasMore && checks.every(({ outcome }) => outcome === "passed") ? "passed" : "unknown";
}

export function formatNames(checks: CommitCheck[]): string {
  const names = checks.slice(0, MAX_NAMES).map(({ name, state }) => `${name} (${state.replaceAll("_", " ")})`);
  return [...names, ...(checks.length > MAX_NAMES ? [`${checks.length - MAX_NAMES} more`] : [])].join(", ");
}

function endOfLog(log: string): string {
  const plain = stripVTControlCharacters(log).replace(/^\d{4}-\S+Z /gm, "");
  return sliceText(plain.trimEnd(), -LOG_CHARACTERS).split("\n").slice(-LOG_LINES).join("\n");
}

/** Returns what the forge says about each of these checks, with the end of the first few logs. */
export async function describeFailures(remote: ForgeRepo, checks: CommitCheck[]): Promise<string> {
  const parts: string[] = [];
  for (const [index, check] of checks.entries()) {
    const reading = check.log && index < MAX_LOGS && remote.readLog(check);
    const log = reading && (await reading.then(endOfLog, (error) => `No log: ${messageOf(error)}`));
    parts.push([`\n=== ${check.name}`, check.details, log].filter(Boolean).join("\n"));
  }
  return parts.join("\n");
}
