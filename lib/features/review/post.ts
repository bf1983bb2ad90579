import { hash } from "node:crypto";
import { parsePatch } from "diff";
import { isAppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import type { RunFacts } from "#engine/runs/attempt/attempt.ts";
import { type GitHub, PAGE } from "#integrations/github/client.ts";
import { postMarker, sanitizeMarkdown } from "#integrations/github/markdown.ts";
import { formatRunPost } from "#integrations/github/tools/pull-request.ts";
import { type Finding, findingLine, isApproval, type PinnedReview, type Verdict } from "./events.ts";

/** Returns a test for whether a finding's line is in the diff. GitHub rejects a whole review if one comment is not. */
function isInDiff(diff: string): (finding: Finding) => boolean {
  const files = new Map(parsePatch(diff).map(({ newFileName, hunks }) => [newFileName?.replace(/^b\//, ""), hunks]));
  return ({ file, line }) =>
    !!line && !!files.get(file)?.some(({ newStart, newLines }) => line >= newStart && line < newStart + newLines);
}

/**
 * Posts a verdict on its pull request once, and returns the review's URL. It is always posted as a comment, because
 * only a person may approve.
 */
export async function postReview(
  services: Services,
  run: RunFacts,
  { rest, paginate, ...github }: GitHub,
  { number, head, change }: PinnedReview & { number: number },
  verdict: Verdict,
): Promise<string> {
  const at = { ...github.at, pull_number: number };
  const key = `${run.id}:${hash("sha256", JSON.stringify(verdict)).slice(0, 12)}`;
  const reviews = await paginate(rest.pulls.listReviews, { ...at, ...PAGE });
  const posted = reviews.find(({ body }) => body?.startsWith(postMarker(key)));
  if (posted) return posted.html_url;

  async function send(onLines: Finding[]): Promise<string> {
    const heading = `**${isApproval(verdict) ? "Nothing to fix" : "Changes requested"}** at ${head}`;
    const others = verdict.findings.filter((finding) => !onLines.includes(finding)).map(findingLine);
    const body = formatRunPost(
      services,
      run,
      sanitizeMarkdown([heading, verdict.summary, others.join("\n")].join("\n\n").trim()),
      key,
    );
    const comments = onLines.map(({ file, line, severity, title, detail }) => ({
      path: file,
      line: line ?? undefined,
      side: "RIGHT",
      body: `${postMarker(key)}\n${sanitizeMarkdown(`**${severity}**: ${title}\n\n${detail ?? ""}`.trim())}`,
    }));
    return (await rest.pulls.createReview({ ...at, commit_id: head, event: "COMMENT", body, comments })).data.html_url;
  }

  const onLines = verdict.findings.filter(isInDiff(change?.diff ?? ""));
  // GitHub's diff can differ from ours, as when it collapses a large file. If so, retry without line comments.
  return send(onLines).catch((error) =>
    onLines.length > 0 && isAppError(error) && error.code === "invalid" ? send([]) : Promise.reject(error),
  );
}
