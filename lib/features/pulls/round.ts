// Starts one round of work in the thread of a followed pull request.
import type { Actor } from "#core/command.ts";
import { AppError, isAppError } from "#core/errors.ts";
import type { EventData } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { submit } from "#engine/runs/submit.ts";
import { contextFor, loadEnabledActor } from "#features/forges/people.ts";
import { handleOnce, NotYet, receiptKey, refuseOnce, storeReceipt } from "#features/forges/receipts.ts";
import type { OpenRepo } from "#features/forges/repos.ts";
import type { Pull } from "#machine/git/forge-data.ts";
import { requireRepo } from "#platform/access/repo-rights.ts";
import type { PullRequest } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { appendIn } from "#platform/record/append.ts";
import { hasRoundsLeft, liveRunsOf, placementOf } from "./following.ts";

/** A followed pull request: its row, and what the forge has just said of it. */
export interface Followed {
  services: Services;
  opened: OpenRepo;
  row: PullRequest;
  pull: Pull;
}

export interface Round extends Pick<EventData["pull_round"], "cause"> {
  /** The receipts of what the round is to settle. */
  keys: string[];
  text: string;
  /** More for the model to read, which pages do not show as the request. */
  background: string;
  /** The person who asked for it. Other rounds run as the pull request's requester. */
  actor?: Actor;
  comments?: EventData["pull_round"]["comments"];
}

function introduce({ opened: { forge, repo }, pull }: Followed): string {
  return [
    `You are looking after pull request #${pull.number} of ${repo.name} on ${forge.title}, from ${pull.head.branch} into ${pull.base.branch}.`,
    "forge_read_pull_request shows what it is for. Others may have pushed, so start with `git pull`.",
    "Test, commit and push what you change. Never rebase or force a push. What you say is posted there, so say only what you did and saw.",
  ].join("\n");
}

const cappedKey = (opened: OpenRepo, { number, rounds }: PullRequest): string =>
  receiptKey(opened, "capped", number, rounds);

/** Whether the pull request has had all its rounds, and people have been told so. */
export async function hasGivenUp({ services, opened, row }: Followed): Promise<boolean> {
  if (hasRoundsLeft(opened.forge, row)) return false;
  return (await services.db.forgeReceipt.count({ where: { key: cappedKey(opened, row) } })) > 0;
}

async function sayCapped({ services, opened, row }: Followed): Promise<void> {
  const { repo, number } = row;
  const receipt = { repo, place: { number, isPull: true }, keys: [cappedKey(opened, row)] };
  const text = `This pull request has had its ${opened.forge.settings.maxRounds} rounds, so comments, checks and conflicts start no more. To go on, mention the bot with \`agent:coding\`, or run \`switchboard pulls follow ${repo} ${number}\`.`;
  await refuseOnce(services, receipt, text);
}

export async function startRound(
  followed: Followed,
  { cause, keys, text, background, comments = [], ...round }: Round,
): Promise<void> {
  const { services, opened, row } = followed;
  const { repo, number } = row;
  const receipt = { repo, place: { number, isPull: true }, keys };
  if (!hasRoundsLeft(opened.forge, row)) return sayCapped(followed);
  const opener = await services.db.run.findUniqueOrThrow({ where: { id: row.runId }, include: { requester: true } });
  const actor = round.actor ?? (await loadEnabledActor(services, opener.requester));
  if (!actor) return void (await storeReceipt(services.db, receipt));

  await handleOnce(services, receipt, async (claim) => {
    async function inTransaction(tx: Transaction, runId: string): Promise<void> {
      // A round never joins a run that has started meanwhile, which may be another person's.
      if ((await tx.event.count({ where: { runId, type: "message" } })) > 1) throw new NotYet();
      const where = { repo, number, rounds: row.rounds, state: "open" as const, followedSince: { not: null } };
      if ((await tx.pullRequest.updateMany({ where, data: { rounds: { increment: 1 } } })).count === 0)
        throw new NotYet();
      await claim(tx, runId);
      await appendIn(tx, runId, { events: [{ type: "pull_round", repo, number, cause, comments }] });
    }
    requireRepo(actor, repo, "write", opener.channelId);
    const isOwnAgent =
      opener.kind !== "workflow" && services.config.current.agents.get(opener.agent)?.identity === "write";
    const { thread, ...placement } = await placementOf(services.db, opened, row);
    const request = { agent: isOwnAgent ? opener.agent : "coding", thread, repo: thread ? undefined : repo, text };
    const context = `${introduce(followed)}\n\n${background}`;
    const options = { audience: "forge" as const, automatic: true, ...placement, context, inTransaction };
    const { run } = await submit(await contextFor(services, actor, opened), request, options).catch(async (error) => {
      if (!isAppError(error)) throw error;
      if ((await services.db.run.count({ where: liveRunsOf(row) })) > 0) throw new NotYet();
      const refusal = `No round could be started for the ${cause}. ${error.message}`;
      if (error.code !== "rate_limited") throw new AppError(error.code, refusal);
      // The round's own receipts are not stored, so each later look at the pull request tries it again.
      const notice = { ...receipt, keys: [receiptKey(opened, "postponed", number, row.rounds)] };
      await refuseOnce(services, notice, `${refusal} The round will start once there is room.`);
      throw new NotYet();
    });
    return run.id;
  });
}
