import { hash } from "node:crypto";
import { parsePatch } from "diff";
import { resultLines } from "#core/delivery.ts";
import { isAppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { toChat } from "#core/text.ts";
import type { RunFacts } from "#engine/runs/attempt/attempt.ts";
import { formatRunPost, postMarker, sanitizeMarkdown } from "#features/forges/markdown.ts";
import type { ForgeRepo } from "#machine/git/forge.ts";
import { type Finding, findingLine, isApproval, type PinnedReview, type Verdict } from "./events.ts";

/** Returns a test for whether a finding's line is in the diff. A forge may reject a whole review if one comment is not. */
function isInDiff(diff: string): (finding: Finding) => boolean {
  const files = new Map(parsePatch(diff).map(({ newFileName, hunks }) => [newFileName?.replace(/^b\//, ""), hunks]));
  return ({ file, line }) =>
    !!line && !!files.get(file)?.some(({ newStart, newLines }) => line >= newStart && line < newStart + newLines);
}

/** Posts a verdict on its pull request once, and returns the review's URL. */
export async function postReview(
  services: Pick<Services, "urls">,
  remote: ForgeRepo,
  run: RunFacts,
  { number, head, change }: PinnedReview & { number: number },
  verdict: Verdict,
  warnings: string[],
): Promise<string> {
  const key = `${run.id}:${hash("sha256", JSON.stringify(verdict)).slice(0, 12)}`;
  const posted = (await remote.listPosts({ number, isPull: true })).find(
    ({ kind, body }) => kind !== "line" && body.startsWith(postMarker(key)),
  );
  if (posted) return posted.url;

  function send(onLines: Finding[]): Promise<string> {
    const heading = `**${isApproval(verdict) ? "Nothing to fix" : "Changes requested"}** at ${head}`;
    const others = verdict.findings.filter((finding) => !onLines.includes(finding)).map(findingLine);
    const body = [heading, verdict.summary, others.join("\n"), ...resultLines({ deliveries: [], warnings }).map(toChat)]
      .filter(Boolean)
      .join("\n\n")
      .trim();
    const comments = onLines.map(({ file, line, severity, title, detail }) => ({
      path: file,
      line: line ?? undefined,
      body: `${postMarker(key)}\n${sanitizeMarkdown(`**${severity}**: ${title}\n\n${detail ?? ""}`.trim())}`,
    }));
    return remote.postReview(number, {
      commit: head,
      body: formatRunPost(services, run, sanitizeMarkdown(body), key),
      comments,
    });
  }

  const onLines = verdict.findings.filter(isInDiff(change?.diff ?? ""));
  // The forge's diff can differ from ours, as when it collapses a large file. If so, retry without line comments.
  return send(onLines).catch((error) =>
    onLines.length > 0 && isAppError(error) && error.code === "invalid" ? send([]) : Promise.reject(error),
  );
}
