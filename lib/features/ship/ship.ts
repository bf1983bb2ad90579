import { type AppError, isAppError } from "#core/errors.ts";
import { type EventData, type NewEvent, ofType, type RunEvent } from "#core/events.ts";
import { toAppError } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { headline } from "#core/text.ts";
import type { Outcome } from "#engine/runs/finish.ts";
import { undelivered } from "#engine/runs/follow-ups.ts";
import { enqueueAfter } from "#engine/runs/queue/queue.ts";
import { deliveriesOf } from "#engine/runs/result.ts";
import type { RunRow } from "#engine/runs/view.ts";
import { openPull, toLink } from "#features/pulls/open.ts";
import { findingLine, isApproval } from "#features/review/events.ts";
import { HEADS } from "#machine/git/constants.ts";
import { type Mirror, refreshMirror } from "#machine/git/mirror.ts";
import { getRepo } from "#machine/git/repos.ts";
import { watch } from "#platform/db/bus.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { append } from "#platform/record/append.ts";
import { findLatestEvent, readEvents } from "#platform/record/read.ts";
import { runTopic } from "#platform/record/topics.ts";
import { type ChecksDecision, pollChecks, type Wait } from "./checks.ts";
import { describeBranch } from "./description.ts";
import { type Change, isOutOfRounds, lastChecklistItem, progressChecklist } from "./record.ts";
import { fixesFor, fixesForChecks, forwardToCoder, type Review, startCoding, startReview } from "./steps.ts";

/** A ship run's state. It is read entirely from the database, so any worker can take the next step. */
interface State {
  services: Services;
  ship: RunRow;
  events: RunEvent[];
  /** The child runs, oldest first, each coder followed by a reviewer for each repo. An outside push adds a reviewer. */
  children: Run[];
}

type Link = EventData["pull_request"];

const failed = (error: string): Outcome => ({ status: "failed", error });

async function record({ services, ship }: State, ...events: NewEvent[]): Promise<void> {
  await append(services, ship.id, { events, attempt: ship.attempt });
}

/** Fetches the repo's mirror. Rejects if the run is stopped meanwhile, because the remote may never respond. */
async function mirrorOf({ services, ship }: State, name: string): Promise<Mirror> {
  const repo = await getRepo(services, name);
  const over = new AbortController();
  const end = (): void => over.abort();
  const findStop = async (): Promise<string | undefined> =>
    (await services.db.run.findUnique({ where: { id: ship.id }, select: { stop: true } }))?.stop ?? undefined;
  watch(services.bus, runTopic(ship.id), findStop, over.signal).then(end, () => {});
  return refreshMirror(services, repo, over.signal).finally(end);
}

const pullOf = ({ ship, events }: State, name: string): RunEvent<"pull_request"> | undefined =>
  ofType(events, "pull_request").findLast(({ repo = ship.repo }) => repo === name);

/** Returns a change's pull request, opening one if needed. A plain remote has none. */
async function ensurePull(state: State, { repo, branch }: Change, fresh?: Mirror): Promise<Link | undefined> {
  const { services, ship } = state;
  const known = pullOf(state, repo);
  if (known) return known;
  const mirror = fresh ?? (await mirrorOf(state, repo));
  if (!services.forges.isConnected(mirror.repo)) return undefined;
  const body = await describeBranch(mirror, branch);
  const proposal = { branch, title: headline(ship.request, 100), body, draft: true };
  const pull = toLink((await openPull(services, ship, mirror, proposal)).pull);
  await record(state, { type: "pull_request", ...pull, repo: repo === ship.repo ? undefined : repo });
  return pull;
}

/** Returns the newest verdict on a change's repo, which may be for an earlier commit. */
async function lastReviewOf({ services, children }: State, change: Change): Promise<Review | undefined> {
  const reviewer = children.findLast(({ repo, ref }) => repo === change.repo && ref);
  const verdict = reviewer && (await findLatestEvent(services.db, reviewer.id, "verdict"));
  return verdict && { ...change, reviewer, verdict };
}

/** Starts the review of the first change that is due. The rest follow when it has ended. */
async function reviewNext(
  state: State,
  changes: Change[],
  [change, ...waiting]: Change[],
  coder?: Run,
): Promise<undefined> {
  if (!change) return;
  const { services, ship, events } = state;
  const isPosted = services.forges.isConnected(await getRepo(services, change.repo));
  const earlier = (await lastReviewOf(state, change))?.verdict;
  return startReview(services, ship, events, { change, changes, waiting, isPosted, coder, earlier });
}

/** Returns what is pushed to each repo and has not been shipped before, and opens the pull requests for it. */
async function proposeChanges(state: State, coder: Run): Promise<Change[]> {
  const { services, ship } = state;
  const pushed = deliveriesOf(coder).filter(({ commits }) => commits > 0);
  const main = { repo: ship.repo ?? "", branch: ship.branch ?? "" };
  const changes: Change[] = [];
  for (const { repo, branch } of pushed.length > 0 ? pushed : [main]) {
    const mirror = await mirrorOf(state, repo);
    const head = mirror.refs.get(HEADS + branch);
    const shipped = { threadId: ship.threadId, ref: head, parent: { status: "succeeded" as const, agent: ship.agent } };
    if (!head || (await services.db.run.count({ where: shipped })) > 0) continue;
    changes.push({ repo, branch, head });
    // A failure here is not fatal: the review needs no pull request, and the final step tries again.
    await ensurePull(state, { repo, branch, head }, mirror).catch((error) =>
      record(state, { type: "note", text: `Could not open the pull request yet. ${toAppError(error).message}` }),
    );
  }
  return changes;
}

async function afterCoding(state: State, coder: Run): Promise<Outcome | undefined> {
  const { services, ship, events } = state;
  const changes = await proposeChanges(state, coder);
  const hasMessages = undelivered(events).length > 0;
  if (changes.length === 0 && hasMessages) return startCoding(services, ship, events);
  if (changes.length === 0)
    return failed(`The coder pushed nothing, so there is nothing to review. It said:\n\n${coder.reply}`);
  // A round that fixes checks starts from approved commits, and those that it left alone need no second review.
  const earlier = ofType(events, "ship_step").at(-1)?.forChecks ? await reviewsOf(state, changes) : [];
  const approved = earlier.filter(({ reviewer, head }) => reviewer.ref === head);
  const due = changes.filter((change) => !approved.some(({ repo }) => repo === change.repo));
  if (due.length > 0) return reviewNext(state, changes, due, coder);
  return hasMessages ? startCoding(services, ship, events) : conclude(state, approved, coder);
}

async function reviewsOf(state: State, changes: readonly Change[]): Promise<Review[]> {
  return (await Promise.all(changes.map((change) => lastReviewOf(state, change)))).filter((review) => !!review);
}

/** How one repo's reviewed change stands. */
interface Standing extends Review {
  /** Names the repo in a message, if there are several. */
  inRepo: string;
  pull?: Link | AppError;
  checks?: ChecksDecision;
}

function placeOf({ pull, branch, head, inRepo }: Standing): string {
  return pull && !isAppError(pull)
    ? `Pull request #${pull.number}${inRepo} (${pull.url})`
    : `The branch \`${branch}\`${inRepo} at ${head.slice(0, 7)}`;
}

const findingsOf = ({ verdict }: Review): string =>
  [verdict.summary, verdict.findings.map(findingLine).join("\n")].join("\n\n").trim();

async function waitForChecks(state: State, { waitMs, needsRunner }: Wait): Promise<undefined> {
  const { services, ship, events } = state;
  const doing = `Wait for ${needsRunner ? "one of the forge's runners to take " : ""}the pull request's checks`;
  if (lastChecklistItem(events) !== doing) await record(state, progressChecklist(events, doing));
  await enqueueAfter(services, ship.id, waitMs);
}

/** Reads the checks of each pull request. Returns how long to wait if any are still running. */
async function readChecks(state: State, standings: Standing[], declined?: Run): Promise<Wait | undefined> {
  for (const standing of standings) {
    const { repo, head, pull, reviewer } = standing;
    if (!pull || isAppError(pull)) continue;
    const opened = pullOf(state, repo)?.at;
    const began = declined?.endedAt ?? reviewer.createdAt;
    const since = Math.max(began.getTime(), opened ? Date.parse(opened) : Date.now());
    standing.checks = await pollChecks(state.services, { repo, number: pull.number }, head, since);
    if ("waitMs" in standing.checks) return standing.checks;
  }
  return undefined;
}

/** Returns the changes as they are now, since someone may have pushed. A deleted branch has nothing new to review. */
async function refreshChanges(state: State, reviews: readonly Review[]): Promise<Change[]> {
  const changes: Change[] = [];
  for (const { repo, branch, head } of reviews)
    changes.push({ repo, branch, head: (await mirrorOf(state, repo)).refs.get(HEADS + branch) ?? head });
  return changes;
}

/**
 * Decides the outcome after the final review of these commits, taking the pull requests' checks into account.
 * `declined` is a coding run that was asked to fix the checks and pushed nothing.
 */
async function outcomeOf(state: State, reviews: readonly Review[], declined?: Run): Promise<Outcome | undefined> {
  const { services, ship, events } = state;
  const round = ofType(events, "ship_step").at(-1)?.round;
  const standings: Standing[] = [];
  for (const review of reviews) {
    const inRepo = reviews.length > 1 || review.repo !== ship.repo ? ` in ${review.repo}` : "";
    standings.push({ ...review, inRepo, pull: await ensurePull(state, review).catch(toAppError) });
  }
  /** Joins what there is to say about each repo, after the name of its pull request or branch. */
  const report = (say: (standing: Standing) => string | false): string =>
    standings.flatMap((each) => (say(each) ? [`${placeOf(each)} ${say(each)}`] : [])).join("\n\n");

  const problems =
    report(
      (each) =>
        !isApproval(each.verdict) && `is not approved after ${round} rounds. Still open:\n\n${findingsOf(each)}`,
    ) ||
    report(
      ({ pull }) => isAppError(pull) && `passed review, but its pull request could not be opened. ${pull.message}`,
    );
  if (problems) return failed(problems);

  const wait = await readChecks(state, standings, declined);
  if (wait) return waitForChecks(state, wait);
  const changes = await refreshChanges(state, reviews);
  const moved = changes.filter(({ head }, index) => head !== reviews[index]?.head);
  if (moved.length > 0) return reviewNext(state, changes, moved);

  const failing = (when: string): string =>
    report(
      ({ checks }) =>
        !!checks && "failed" in checks && `passed review, but ${when}these checks fail: ${checks.failed}.`,
    );
  const names = standings.flatMap(({ checks, inRepo }) =>
    checks && "failed" in checks ? [checks.failed + inRepo] : [],
  );
  if (names.length > 0 && declined)
    return failed(`${failing("")} The coder pushed no fix. It said:\n\n${declined.reply}`);
  if (names.length > 0 && isOutOfRounds(events)) return failed(failing(`after ${round} rounds `));
  if (names.length > 0) return startCoding(services, ship, events, fixesForChecks(names.join("; ")));
  const reply = report((each) => {
    const said = each.checks && "said" in each.checks ? ` ${each.checks.said}` : "";
    return `passed review in round ${round}, and is ready for a person.${said}\n\n${findingsOf(each)}`;
  });
  return { status: "succeeded", reply };
}

async function conclude(state: State, reviews: readonly Review[], declined?: Run): Promise<Outcome | undefined> {
  const outcome = await outcomeOf(state, reviews, declined);
  if (outcome) await record(state, progressChecklist(state.events));
  return outcome;
}

async function afterReview(state: State, step: EventData["ship_step"], reviewer: Run): Promise<Outcome | undefined> {
  const { services, ship, events, children } = state;
  // A step that 0.1.0 stored lists no changes.
  const changes = step.changes ?? [{ repo: ship.repo ?? "", branch: ship.branch ?? "", head: reviewer.ref ?? "" }];
  if (step.waiting?.length)
    return reviewNext(
      state,
      changes,
      step.waiting,
      children.findLast(({ ref }) => !ref),
    );
  const reviews = await reviewsOf(state, changes);
  if (reviews.length < changes.length) return failed("The reviewer gave no verdict.");
  const isApproved = reviews.every(({ verdict }) => isApproval(verdict));
  if (undelivered(events).length > 0 || !(isApproved || isOutOfRounds(events)))
    return startCoding(services, ship, events, isApproved ? undefined : fixesFor(reviews));
  return conclude(state, reviews);
}

/**
 * Takes the next step in the loop of coding, reviewing and fixing. Returns undefined while a child run is working, and
 * is called again when that run ends.
 */
export async function ship(services: Services, run: RunRow): Promise<Outcome | undefined> {
  const events = await readEvents(services.db, run.id);
  const children = await services.db.run.findMany({ where: { parentId: run.id }, orderBy: { createdAt: "asc" } });
  const state = { services, ship: run, events, children };
  const [child, step] = [children.at(-1), ofType(events, "ship_step").at(-1)];

  if (child && !child.endedAt)
    return void (step?.role === "coding" && (await forwardToCoder(services, run, events, child)));
  if (child?.status === "stopped") return { status: "stopped", reply: child.reply ?? undefined };
  // A finished child's reply is left out, because a reviewer's "Approved." would read as the stopped run's outcome.
  if (run.stop) return { status: "stopped" };
  if (!child || !step) return startCoding(services, run, events);
  if (child.status === "failed") return failed(`The ${step.role} run of round ${step.round} failed: ${child.error}`);
  return step.role === "coding" ? afterCoding(state, child) : afterReview(state, step, child);
}
