import { z } from "zod";
import { relativePath } from "#core/call-line.ts";
import type { EventData, NewEvent } from "#core/events.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { appendIn } from "#platform/record/append.ts";

const SEVERITIES = ["blocking", "major", "minor", "nit"] as const;

const finding = z.object({
  severity: z.enum(SEVERITIES).describe("Anything worse than a nit must be fixed"),
  file: z
    .string()
    .trim()
    .max(1000)
    .overwrite((path) => relativePath(path).replace(/^\.\//, ""))
    .describe("From the top of the repo"),
  line: z.int().min(1).nullish().describe("In the file as it is after the change"),
  title: z.string().trim().min(1).max(1000).describe("What is wrong, in a sentence"),
  detail: z.string().trim().max(5000).nullish().describe("How it goes wrong, and the cure"),
});

export const verdictSchema = z.object({
  verdict: z.enum(["approve", "request_changes"]),
  summary: z.string().trim().min(1).max(10_000),
  findings: z.array(finding).max(100).default([]),
});

export type Finding = z.output<typeof finding>;
export type Verdict = z.output<typeof verdictSchema>;

export interface ChangedFile {
  path: string;
  added: number;
  removed: number;
}

/** The commit and change under review. They are fixed when the review starts, so later pushes do not affect them. */
export interface PinnedReview {
  branch: string;
  head: string;
  pull?: EventData["pull_request"];
  /** Absent when a whole branch is reviewed instead of a change. */
  change?: {
    baseBranch: string;
    mergeBase: string;
    fileCount: number;
    files: ChangedFile[];
    /** Contains only complete files. Very large files, and files past the size limit, are left out. */
    diff: string;
  };
}

declare module "#core/events.ts" {
  interface EventData {
    /** What to review, when code started the run. Without this event, the request's text is parsed. */
    review_requested: { subject: { branch: string } | { pull: number } };
    review_pinned: PinnedReview;
    verdict: Verdict;
    /** The verdict was posted on the pull request. */
    review_posted: { number: number; url: string };
  }
}

/** Tells a new review what to review. Call it in the transaction that creates the run. */
export async function setReviewSubject(
  tx: Transaction,
  runId: string,
  subject: EventData["review_requested"]["subject"],
): Promise<void> {
  await appendIn(tx, runId, { events: [{ type: "review_requested", subject }] });
}

export function pinnedEvents({ branch, head, pull, change }: PinnedReview): NewEvent[] {
  return [
    { type: "review_pinned", branch, head, pull, change },
    ...(pull ? [{ type: "pull_request" as const, ...pull }] : []),
  ];
}

export function worstFirst(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

export const mustFix = ({ findings }: Verdict): Finding[] => findings.filter(({ severity }) => severity !== "nit");

/** An approval counts only if none of its findings must be fixed. */
export const isApproval = (verdict: Verdict): boolean => verdict.verdict === "approve" && mustFix(verdict).length === 0;

const placeOf = ({ file, line }: Finding): string => (line ? `${file}:${line}` : file);

export function findingLine(finding: Finding): string {
  const { severity, title, detail } = finding;
  return `- ${severity}, \`${placeOf(finding)}\`: ${title}${detail ? `\n${detail.replace(/^/gm, "  ")}` : ""}`;
}
