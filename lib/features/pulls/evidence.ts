import { evidenceLines, listLine } from "#core/evidence.ts";
import { isImageType } from "#core/images.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { lines, link, type Text, toChat } from "#core/text.ts";
import { shownBy } from "#engine/runs/shown.ts";
import type { Pull } from "#machine/git/forge-data.ts";
import { evidenceOf, markEvidenceStale } from "#machine/workspace/stored-evidence.ts";
import type { PullRequest } from "#platform/db/generated/client.ts";
import { setPullSection, withSection } from "./body.ts";

/** Returns the evidence block of the newest run that has one for a pull request's branch, with what its runs shared. */
async function newestBlock(services: Services, { threadId, repo, branch }: PullRequest): Promise<string | undefined> {
  const runs = await services.db.run.findMany({
    where: { OR: [{ threadId }, { repo, branch }], evidence: { array_contains: [{ repo }] } },
    orderBy: { endedAt: "desc" },
    select: { id: true, evidence: true, files: true, previewPorts: true },
  });
  const examined = runs.map((run) => ({ run, evidence: evidenceOf(run).find((each) => each.repo === repo) }));
  const newest = examined[0]?.evidence;
  if (!newest) return undefined;
  // A screenshot of an earlier commit may no longer be true.
  const shown = examined
    .filter(({ evidence }) => evidence?.commit === newest.commit)
    .map(({ run }) => shownBy(services, run));
  const links = (label: string, items: { url: string }[]): Text[] =>
    listLine(
      label,
      items.map(({ url }) => link(url)),
    );
  const files = Object.groupBy(
    shown.flatMap((each) => each.files),
    ({ mime }) => (isImageType(mime) ? "images" : "others"),
  );
  return toChat(
    lines([
      ...evidenceLines(newest),
      ...links("Screenshots", files.images ?? []),
      ...links("Files", files.others ?? []),
      ...links("Previews", shown[0]?.previews ?? []),
    ]),
  );
}

/**
 * Brings the evidence in a pull request's body up to date. Pass `head` once the branch's tip is known for certain. A
 * failure is only logged, because the next look at the pull request tries again.
 */
export async function updateEvidence(services: Services, row: PullRequest, pull: Pull, head?: string): Promise<void> {
  if (head) await markEvidenceStale(services, row.threadId, row.repo, head);
  const block = await newestBlock(services, row);
  if (block && withSection(pull.body, "evidence", block) !== pull.body)
    await setPullSection(services, row, "evidence", block).catch(
      logError("could not update a pull request's evidence"),
    );
}
