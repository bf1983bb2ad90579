import type { EventData } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { headline } from "#core/text.ts";
import { originOf, pullOfOrigin } from "#engine/runs/origin.ts";
import { hasPostMarker, type PostAuthor } from "#features/forges/markdown.ts";
import type { ForgeRepo } from "#machine/git/forge.ts";
import type { NewPull, Pull } from "#machine/git/forge-data.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { formatBody, formatSection } from "./body.ts";
import { columnsOf, FORGE_DUE } from "./following.ts";
import { linkRelated } from "./related.ts";
import { readTemplate, withTemplate } from "./template.ts";

type Opener = PostAuthor & { threadId: string };

export const toLink = ({ number, url }: Pull): EventData["pull_request"] => ({ number, url });

/**
 * Returns the base for a thread's new pull request. Work requested on an open pull request targets that pull request's
 * branch, if the branch is in this repo.
 */
async function baseOf({ db }: Services, remote: ForgeRepo, mirror: Mirror, threadId: string): Promise<string> {
  const other = await db.threadRepo.findFirst({ where: { threadId, repo: mirror.repo.name } });
  const number = !other && (await pullOfOrigin(db, threadId));
  if (number) {
    const { head, base, isOpen, isFromFork } = await remote.getPull(number);
    return isOpen && !isFromFork ? head.branch : base.branch;
  }
  const { base } = other ?? (await db.thread.findUniqueOrThrow({ where: { id: threadId }, select: { base: true } }));
  return base && mirror.refs.has(`refs/heads/${base}`) ? base : mirror.defaultBranch;
}

async function track(services: Services, run: Opener, repo: string, pull: Pull, isNew: boolean): Promise<void> {
  // If a person opened it, what was said there before is not for the bot.
  const followedSince = hasPostMarker(pull.body) ? pull.createdAt : new Date();
  const data = {
    repo,
    number: pull.number,
    threadId: run.threadId,
    runId: run.id,
    followedSince,
    dueAt: new Date(),
    // The time to merge counts from here.
    createdAt: isNew ? new Date() : pull.createdAt,
    ...columnsOf(pull),
  };
  if ((await services.db.pullRequest.createMany({ data, skipDuplicates: true })).count === 0) return;
  services.bus.publish(FORGE_DUE);
  const open = await services.db.pullRequest.findMany({ where: { threadId: run.threadId, state: "open" } });
  for (const row of open) await linkRelated(services, row);
}

/**
 * Returns the open pull request of a thread's branch, opening one if needed, and starts to follow it. It asks the forge
 * first, so a restart cannot open two. `isOwn` is false if the branch and its pull request are a person's.
 */
export async function openPull(
  services: Services,
  run: Opener,
  mirror: Mirror,
  { branch, title, body, draft }: Omit<NewPull, "base">,
  signal?: AbortSignal,
): Promise<{ pull: Pull; isNew: boolean; isOwn: boolean }> {
  const { db } = services;
  const { threadId } = run;
  const remote = await services.forges.connect(mirror.repo, signal);
  const thread = await db.thread.findUniqueOrThrow({ where: { id: threadId } });
  const isMain = thread.repo === mirror.repo.name;
  const personsPull = isMain && thread.branchOwnerId && (await pullOfOrigin(db, threadId));
  if (personsPull) return { pull: await remote.getPull(personsPull), isNew: false, isOwn: false };

  async function create(): Promise<Pull> {
    const isShipping =
      (await db.run.count({ where: { threadId, endedAt: null, preset: { path: ["base"], equals: "ship" } } })) > 0;
    const origin = await originOf(db, threadId);
    const isForIssue = isShipping && origin?.kind === "forge" && origin.type === "issue";
    const issue = isForIssue ? await remote.getIssue({ number: origin.number, isPull: false }) : undefined;
    const sections = issue ? [formatSection("closes", `Closes #${issue.number}`)] : [];
    return remote.createPull({
      branch,
      base: await baseOf(services, remote, mirror, threadId),
      title: (issue && headline(issue.title, 100)) || title,
      body: formatBody(services, run, withTemplate(body, await readTemplate(mirror)), sections),
      draft: draft || isShipping,
    });
  }
  const found = await remote.findPull(branch);
  const pull = found ?? (await create());
  await track(services, run, mirror.repo.name, pull, !found);
  return { pull, isNew: !found, isOwn: true };
}
