import { ofType, type RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { wake } from "#engine/runs/control.ts";
import { undelivered } from "#engine/runs/follow-ups.ts";
import { keptChoices } from "#engine/runs/kept-choices.ts";
import type { RunRequest } from "#engine/runs/request.ts";
import { startChild } from "#engine/runs/start-child.ts";
import type { RunRow } from "#engine/runs/view.ts";
import { findingLine, isApproval, mustFix, setReviewSubject, type Verdict } from "#features/review/events.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { lockRun, presetOf } from "#platform/db/run-row.ts";
import { transaction } from "#platform/db/transaction.ts";
import { appendIn } from "#platform/record/append.ts";
import { loadImages } from "#platform/record/attachments.ts";
import { findLatestEvent } from "#platform/record/read.ts";
import { type Change, deliveredEvent, stepEvents } from "./record.ts";

const CODER_INSTRUCTIONS =
  "When you finish, a reviewer judges what you have pushed, so commit and push all of it. A pull request is opened for you. Your commit messages become its description, so explain the change in them, and leave out anything private.";

const paragraphs = (...parts: (string | null | undefined | false)[]): string => parts.filter(Boolean).join("\n\n");

/** A change, with the newest verdict on its repo. */
export interface Review extends Change {
  reviewer: Run;
  verdict: Verdict;
}

/** What a coding round is asked to fix. */
interface Fixes {
  text: string;
  forChecks?: boolean;
}

export function fixesFor(reviews: readonly Review[]): Fixes {
  const text = paragraphs(
    "The reviewer asks for changes. Make them and push. Where a finding is wrong, say why instead.",
    ...reviews
      .filter(({ verdict }) => !isApproval(verdict))
      .flatMap(({ repo, verdict }) => [
        reviews.length > 1 && `In ${repo}:`,
        verdict.summary,
        (mustFix(verdict).length > 0 ? mustFix(verdict) : verdict.findings).map(findingLine).join("\n"),
      ]),
  );
  return { text };
}

export function fixesForChecks(names: string): Fixes {
  const text = paragraphs(
    `The reviewer approved, but these checks of the pull request failed: ${names}.`,
    "Read why with forge_read_checks, fix the cause and push. Where the change is not the cause, say so instead.",
  );
  return { text, forChecks: true };
}

/** Starts a coding round with the fixes to make and any user messages that have not been delivered yet. */
export async function startCoding(
  services: Services,
  ship: RunRow,
  events: readonly RunEvent[],
  fixes?: Fixes,
): Promise<undefined> {
  const messages = undelivered(events);
  const refs = messages.flatMap(({ attachments }) => attachments ?? []);
  const images = await loadImages(services.db, refs);
  const request = {
    agent: "coding",
    text: paragraphs(fixes?.text, ...messages.map(({ text }) => text)),
    attachments: images.map((image, index) => ({ ...image, name: refs[index]?.name })) as RunRequest["attachments"],
  };
  const { modeBy: _, mode, ...named } = keptChoices(ship);
  const isFirst = ofType(events, "ship_step").length === 0;
  await startChild(services, ship, request, {
    history: ship.history,
    // The model, effort and mode that the ship run was given are meant for its coder.
    kept: named,
    copied: { mode: mode === ship.mode ? mode : undefined },
    context: paragraphs(
      isFirst && presetOf(ship).instructions,
      isFirst && CODER_INSTRUCTIONS,
      ...messages.map(({ context }) => context),
    ),
    events: [...messages.map(deliveredEvent), ...stepEvents(events, { role: "coding", forChecks: fixes?.forChecks })],
  });
}

interface ReviewJob {
  change: Change;
  changes: Change[];
  waiting: Change[];
  isPosted: boolean;
  coder?: Run;
  earlier?: Verdict;
}

/**
 * Starts a reviewer with a fresh history, and tells it what the previous reviewer found. If its verdict may be posted
 * outside the thread, it gets neither the request's background nor the coder's reply, which can both be private.
 */
export async function startReview(
  services: Services,
  ship: RunRow,
  events: readonly RunEvent[],
  { change, changes, waiting, isPosted, coder, earlier }: ReviewJob,
): Promise<undefined> {
  const { repo, branch, head } = change;
  const isOneOfSeveral = changes.length > 1;
  const isWider = isPosted && ship.audience !== "forge";
  const context = paragraphs(
    "The change was made for this request:",
    ...ofType(events, "message").flatMap(({ context, text }) => [!isWider && context, text]),
    isOneOfSeveral &&
      `The change spans several repos. Judge only the part in ${repo}. The others have their own reviewers.`,
    earlier && `The last review found:\n${earlier.findings.map(findingLine).join("\n") || earlier.summary}`,
    isWider ? "Its author's account is in the commit messages." : coder?.reply && `Its author says:\n${coder.reply}`,
  );
  const request = { agent: "review", text: `Review branch ${branch}`, repo: repo === ship.repo ? undefined : repo };
  await startChild(services, ship, request, {
    ref: head,
    audience: isWider ? "both" : undefined,
    context,
    events: stepEvents(events, { role: "review", changes, waiting, repo: isOneOfSeveral ? repo : undefined }),
    inTransaction: (tx, id) => setReviewSubject(tx, id, { branch }),
  });
}

/** Forwards messages and mode changes to the live coding run. If that run has just ended, the next round gets them. */
export async function forwardToCoder(
  services: Services,
  ship: RunRow,
  events: readonly RunEvent[],
  coder: Run,
): Promise<void> {
  const { db } = services;
  const messages = undelivered(events);
  const changed = ofType(events, "mode_changed").at(-1);
  const since = changed && ((await findLatestEvent(db, coder.id, "mode_changed"))?.at ?? coder.createdAt.toISOString());
  const mode = since && changed.at > since ? changed : undefined;
  if (messages.length === 0 && !mode) return;
  await transaction(services, async (tx) => {
    if (!(await lockRun(tx, ship.id, ship.attempt))) return;
    const copies = [...messages, ...(mode ? [mode] : [])].map(({ seq: _seq, at: _at, ...event }) => event);
    if (!(await appendIn(tx, coder.id, { events: copies }))) return;
    if (mode) await tx.run.update({ where: { id: coder.id }, data: { mode: mode.mode } });
    await appendIn(tx, ship.id, { events: messages.map(deliveredEvent) });
    await wake(services, tx, coder);
  });
}
