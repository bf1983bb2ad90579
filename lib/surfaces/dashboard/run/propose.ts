// Opens a run's pull request from its Changes tab.
import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import type { Delivery } from "#core/delivery.ts";
import { AppError } from "#core/errors.ts";
import { runId } from "#engine/runs/request.ts";
import { deliveriesOf } from "#engine/runs/result.ts";
import { getVisibleRun, type RunRow } from "#engine/runs/view.ts";
import { openPull } from "#features/pulls/open.ts";
import { git } from "#machine/git/git.ts";
import { refreshMirror } from "#machine/git/mirror.ts";
import { getRepo } from "#machine/git/repos.ts";
import { mayUseRepo } from "#platform/access/repo-rights.ts";
import { mayControl } from "#platform/access/visibility.ts";

const MAX_LISTED_COMMITS = 50;

export interface Proposal {
  repo: string;
  pullRequest: Delivery["pullRequest"];
  /** Why the viewer cannot open one. */
  whyNot?: string;
}

function whyNotPropose({ actor }: Context, run: RunRow, { repo, commits }: Delivery): string | undefined {
  if (!mayControl(actor, run) || !mayUseRepo(actor, repo, "write", run.channelId))
    return `Only someone who may steer this run and write to ${repo} can open its pull request.`;
  if (!run.endedAt) return "The run is still working.";
  return commits === 0 ? "The run has not pushed any commits." : undefined;
}

export const listProposals = command({
  name: "dashboard.proposals",
  summary: "List a run's repos that are on a forge, each with its pull request",
  internal: true,
  input: z.strictObject({ id: runId }),
  async run(context, { id }): Promise<Proposal[]> {
    const run = await getVisibleRun(context, id);
    const proposals: Proposal[] = [];
    for (const delivery of deliveriesOf(run)) {
      const repo = await getRepo(context, delivery.repo).catch(() => undefined);
      if (!repo || !context.forges.isConnected(repo)) continue;
      const open = await context.db.pullRequest.findFirst({
        where: { threadId: run.threadId, repo: repo.name, state: { not: "closed" } },
        orderBy: { number: "desc" },
        select: { number: true, url: true, state: true, head: true },
      });
      // A merged pull request stands only for the commits that it had.
      const pull = open && (open.state === "open" || open.head === delivery.head) ? open : null;
      const pullRequest = pull && { number: pull.number, url: pull.url };
      proposals.push({ repo: repo.name, pullRequest, whyNot: whyNotPropose(context, run, delivery) });
    }
    return proposals;
  },
});

export const propose = command({
  name: "dashboard.propose",
  summary: "Open a pull request for what a run pushed to one of its repos",
  internal: true,
  input: z.strictObject({ id: runId, repo: z.string().max(4096) }),
  async run(context, { id, repo }) {
    const run = await getVisibleRun(context, id);
    const delivery = deliveriesOf(run).find((each) => each.repo === repo);
    if (!delivery) throw new AppError("not_found", `${id} delivered nothing to ${repo}.`);
    const whyNot = whyNotPropose(context, run, delivery);
    if (whyNot) throw new AppError("forbidden", whyNot);

    const { branch, base } = delivery;
    const mirror = await refreshMirror(context, await getRepo(context, repo), context.signal);
    if (!mirror.refs.has(`refs/heads/${branch}`)) throw new AppError("conflict", `${repo} no longer has ${branch}.`);
    // The request and the reply may be private, so the text comes from the commits, which the forge already has.
    const range = [`refs/heads/${branch}`, `^refs/heads/${base}`];
    const log = await git(mirror.folder, [
      "log",
      "--ignore-missing",
      "--no-merges",
      "--reverse",
      "--format=%s",
      ...range,
    ]);
    const subjects = String(log).split("\n").filter(Boolean).slice(0, MAX_LISTED_COMMITS);
    if (!subjects[0]) throw new AppError("conflict", `${base} already has every commit of ${branch}.`);
    const proposal = { branch, title: subjects[0].slice(0, 200), body: subjects.map((line) => `- ${line}`).join("\n") };
    const opener = { id, threadId: run.threadId, requester: context.actor };
    const { number, url } = (await openPull(context, opener, mirror, proposal, context.signal)).pull;
    // One statement, so that opening two repos' pull requests at once keeps both.
    const path = [String(deliveriesOf(run).indexOf(delivery)), "pullRequest"];
    await context.db.$executeRaw`
      UPDATE runs SET deliveries = jsonb_set(deliveries, ${path}::text[], ${JSON.stringify({ number, url })}::text::jsonb)
      WHERE id = ${id}`;
    return { number, url };
  },
});
