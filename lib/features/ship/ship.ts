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
import { findingLine, isApproval, type Verdict } from "#features/review/events.ts";
import { type Mirror, refreshMirror } from "#machine/git/mirror.ts";
import { getRepo } from "#machine/git/repos.ts";
import { watch } from "#platform/db/bus.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { append } from "#platform/record/append.ts";
import { findLatestEvent, readEvents } from "#platform/record/read.ts";
import { runTopic } from "#platform/record/topics.ts";
import { pollChecks } from "./checks.ts";
import { describeBranch } from "./description.ts";
import { isOutOfRounds, progressChecklist, showsWaitForChecks } from "./record.ts";
import { fixesFor, fixesForChecks, forwardToCoder, startCoding, startReview } from "./steps.ts";

/** A ship run's state. It is read entirely from the database, so any worker can take the next step. */
interface State {
  services: Services;
  ship: RunRow;
  events: RunEvent[];
  /** The child runs, oldest first, alternating between coder and reviewer. An outside push adds a reviewer. */
  children: Run[];
}

type Link = EventData["pull_request"];

const failed = (error: string): Outcome => ({ status: "failed", error });

async function record({ services, ship }: State, ...events: NewEvent[]): Promise<void> {
  await append(services, ship.id, { events, attempt: ship.attempt });
}

/** Fetches the repo's mirror. Rejects if the run is stopped meanwhile, because the remote may never respond. */
async function mirrorOf({ services, ship }: State): Promise<Mirror> {
  const repo = await getRepo(services, ship.repo ?? "");
  const over = new AbortController();
  const end = (): void => over.abort();
  const findStop = async (): Promise<string | undefined> =>
    (await services.db.run.findUnique({ where: { id: ship.id }, select: { stop: true } }))?.stop ?? undefined;
  watch(services.bus, runTopic(ship.id), findStop, over.signal).then(end, () => {});
  return refreshMirror(services, repo, over.signal).finally(end);
}

async function propose({ services, ship }: State, mirror: Mirror, branch: string): Promise<Link> {
  const proposal = {
    branch,
    title: headline(ship.request, 100),
    body: await describeBranch(mirror, branch),
    draft: true,
  };
  return toLink((await openPull(services, ship, mirror, proposal)).pull);
}

/** Opens a pull request in each of the thread's other repos that the coder has pushed to. */
async function proposeInOtherRepos(state: State, coder: Run): Promise<void> {
  const { services, ship, events } = state;
  for (const { repo: name, branch, commits } of deliveriesOf(coder)) {
    if (name === ship.repo || commits === 0 || ofType(events, "pull_request").some(({ repo }) => repo === name))
      continue;
    const repo = await getRepo(services, name);
    if (!services.forges.isConnected(repo)) continue;
    const pull = await propose(state, await refreshMirror(services, repo), branch);
    await record(state, { type: "pull_request", ...pull, repo: name });
  }
}

const mainPullOf = ({ events }: State): RunEvent<"pull_request"> | undefined =>
  ofType(events, "pull_request").findLast(({ repo }) => !repo);

/** Returns the branch's pull request, opening one if needed. */
async function ensurePull(state: State, fresh?: Mirror): Promise<Link | undefined> {
  const { services, ship } = state;
  const known = mainPullOf(state);
  if (known) return known;
  const mirror = fresh ?? (await mirrorOf(state));
  if (!services.forges.isConnected(mirror.repo)) return undefined;
  const pull = await propose(state, mirror, ship.branch ?? "");
  await record(state, { type: "pull_request", ...pull });
  return pull;
}

async function afterCoding(state: State, coder: Run): Promise<Outcome | undefined> {
  const { services, ship, events, children } = state;
  const mirror = await mirrorOf(state);
  const head = mirror.refs.get(`refs/heads/${ship.branch}`);
  const shipped = { threadId: ship.threadId, ref: head, parent: { status: "succeeded" as const, agent: ship.agent } };
  const isNew = head && (await services.db.run.count({ where: shipped })) === 0;
  if (!isNew && undelivered(events).length > 0) return startCoding(services, ship, events);
  if (!isNew) return failed(`The coder pushed nothing, so there is nothing to review. It said:\n\n${coder.reply}`);
  // A failure here is not fatal: the review needs no pull request, and the final step tries again.
  await ensurePull(state, mirror)
    .then(() => proposeInOtherRepos(state, coder))
    .catch((error) =>
      record(state, { type: "note", text: `Could not open the pull request yet. ${toAppError(error).message}` }),
    );
  const before = children.at(-2);
  const earlier = before && (await findLatestEvent(services.db, before.id, "verdict"));
  const isPosted = services.forges.isConnected(mirror.repo);
  if (!earlier || before.ref !== head || !ofType(events, "ship_step").at(-1)?.forChecks)
    return startReview(services, ship, events, { head, isPosted, coder, earlier });
  // This commit is already approved, and another round would see the same failing checks.
  return undelivered(events).length > 0 ? startCoding(services, ship, events) : conclude(state, before, earlier, coder);
}

/** Returns the pieces of text that the final message is built from. */
function summaryOf(
  { ship, events }: State,
  reviewer: Run,
  verdict: Verdict,
  pull: Link | AppError | undefined,
): Record<"where" | "round" | "findingsText", string> {
  const branch = `The branch \`${ship.branch}\` at ${reviewer.ref?.slice(0, 7)}`;
  return {
    where: pull && !isAppError(pull) ? `Pull request #${pull.number} (${pull.url})` : branch,
    round: String(ofType(events, "ship_step").at(-1)?.round),
    findingsText: [verdict.summary, verdict.findings.map(findingLine).join("\n")].join("\n\n").trim(),
  };
}

async function waitForChecks(state: State, ms: number): Promise<undefined> {
  const { services, ship, events } = state;
  if (!showsWaitForChecks(events)) await record(state, progressChecklist(events, "Wait for the pull request's checks"));
  await enqueueAfter(services, ship.id, ms);
}

/**
 * Decides the outcome after the final review of this commit, taking the pull request's checks into account. `declined`
 * is a coding run that was asked to fix the checks and pushed nothing.
 */
async function outcomeOf(state: State, reviewer: Run, verdict: Verdict, declined?: Run): Promise<Outcome | undefined> {
  const { services, ship, events } = state;
  const pull = await ensurePull(state).catch(toAppError);
  const { where, round, findingsText } = summaryOf(state, reviewer, verdict, pull);
  if (!isApproval(verdict))
    return failed(`${where} is not approved after ${round} rounds. Still open:\n\n${findingsText}`);
  if (isAppError(pull))
    return failed(`${where} passed review, but its pull request could not be opened. ${pull.message}`);

  const opened = mainPullOf(state)?.at;
  const since = Math.max((declined?.endedAt ?? reviewer.createdAt).getTime(), opened ? Date.parse(opened) : Date.now());
  const checks =
    pull && (await pollChecks(services, { repo: ship.repo ?? "", number: pull.number }, reviewer.ref ?? "", since));
  if (checks && "waitMs" in checks) return waitForChecks(state, checks.waitMs);
  // Someone may have pushed in the meantime. A deleted branch has nothing new to review.
  const head = (await mirrorOf(state)).refs.get(`refs/heads/${ship.branch}`);
  if (head && head !== reviewer.ref)
    return startReview(services, ship, events, { head, isPosted: !!pull, earlier: verdict });
  if (checks && "failed" in checks && declined)
    return failed(
      `${where} passed review, but these checks fail: ${checks.failed}. The coder pushed no fix. It said:\n\n${declined.reply}`,
    );
  if (checks && "failed" in checks)
    return isOutOfRounds(events)
      ? failed(`${where} passed review, but after ${round} rounds these checks fail: ${checks.failed}.`)
      : startCoding(services, ship, events, fixesForChecks(checks.failed));
  const ready = `${where} passed review in round ${round}, and is ready for a person.`;
  return { status: "succeeded", reply: `${checks ? `${ready} ${checks.said}` : ready}\n\n${findingsText}` };
}

async function conclude(state: State, reviewer: Run, verdict: Verdict, declined?: Run): Promise<Outcome | undefined> {
  const outcome = await outcomeOf(state, reviewer, verdict, declined);
  if (outcome) await record(state, progressChecklist(state.events));
  return outcome;
}

async function afterReview(state: State, reviewer: Run): Promise<Outcome | undefined> {
  const { services, ship, events } = state;
  const verdict = await findLatestEvent(services.db, reviewer.id, "verdict");
  if (!verdict) return failed("The reviewer gave no verdict.");
  const isApproved = isApproval(verdict);
  if (undelivered(events).length > 0 || !(isApproved || isOutOfRounds(events)))
    return startCoding(services, ship, events, isApproved ? undefined : fixesFor(verdict));
  return conclude(state, reviewer, verdict);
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
  if (run.stop || child?.status === "stopped") return { status: "stopped", reply: child?.reply ?? undefined };
  if (!child || !step) return startCoding(services, run, events);
  if (child.status === "failed") return failed(`The ${step.role} run of round ${step.round} failed: ${child.error}`);
  return step.role === "coding" ? afterCoding(state, child) : afterReview(state, child);
}
