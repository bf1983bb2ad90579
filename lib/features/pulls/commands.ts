import { z } from "zod";
import { type Command, type Context, command } from "#core/command.ts";
import { type Cost, formatCost } from "#core/cost.ts";
import { AppError } from "#core/errors.ts";
import { code, headline, lines, link, listText, type Text } from "#core/text.ts";
import { listRepos } from "#machine/git/repos.ts";
import { audit } from "#platform/access/audit.ts";
import { mayUseRepo } from "#platform/access/repo-rights.ts";
import { mayControl, requireControl } from "#platform/access/visibility.ts";
import type { Prisma, PullChecks, PullState } from "#platform/db/generated/client.ts";
import { withCosts } from "./cost.ts";
import { visiblePulls } from "./filters.ts";
import { hasRoundsLeft, isFollowed, markDue } from "./following.ts";

export interface PullView extends Cost {
  repo: string;
  number: number;
  url: string;
  title: string;
  state: PullState;
  draft: boolean;
  checks: PullChecks;
  conflict: boolean;
  /** Whether a review, a failed check or a conflict would start a round now. */
  following: boolean;
  rounds: number;
  thread: string;
  run: string;
  requester: string;
  createdAt: string;
  endedAt: string | null;
  /** Why the forge could not be read the last time. */
  problem: string | null;
  /** Whether you may switch following off, or on if it is off. */
  maySwitch: boolean;
}

const WITH_RUN = { run: { include: { requester: true } } };

type Row = Prisma.PullRequestGetPayload<{ include: typeof WITH_RUN }>;

async function toViews(context: Context, rows: Row[]): Promise<PullView[]> {
  const { actor } = context;
  const repos = await listRepos(context);
  return (await withCosts(context.db, rows)).map((row) => {
    const { repo, number, url, title, state, checks, rounds, costUsd, costIsFloor, problem, run } = row;
    const registered = repos.find(({ name }) => name === repo);
    const forge = registered && context.forges.of(registered);
    const following = !!forge && isFollowed(forge, row) && hasRoundsLeft(forge, row);
    const mayChange = mayControl(actor, run) || (following && mayUseRepo(actor, repo, "write"));
    return {
      ...{ repo, number, url, title, state, draft: row.isDraft, checks, conflict: row.hasConflict, following, rounds },
      ...{ thread: row.threadId, run: run.id, requester: run.requester.name, costUsd, costIsFloor },
      createdAt: row.createdAt.toISOString(),
      endedAt: row.endedAt?.toISOString() ?? null,
      problem,
      maySwitch: state === "open" && !!forge?.settings.follow && mayChange,
    };
  });
}

function pullLine(pull: PullView): Text {
  const { repo, number, title, state, draft, checks, conflict, following, rounds } = pull;
  const whileOpen = [
    draft ? "draft" : "open",
    `checks: ${checks}`,
    conflict && "conflict",
    !following && "not followed",
  ];
  const facts = [...(state === "open" ? whileOpen : [state]), `rounds: ${rounds}`, formatCost(pull)].filter(Boolean);
  return [code(`${repo}#${number}`), ` ${headline(title, 60)} (${facts.join(", ")}) `, link(pull.url)];
}

const repoField = z.string().trim().min(1).max(100).describe("The repo's name");

export const listPulls = command({
  name: "pulls.list",
  summary: "List the pull requests that threads have opened, newest first",
  input: z.strictObject({
    repo: repoField.optional(),
    state: z.enum(["open", "merged", "closed"]).optional().describe("Only those in this state"),
    thread: z.string().trim().max(100).optional().describe("Only those of this thread"),
    limit: z.int().min(1).max(200).default(50).describe("How many to list"),
    skip: z.int32().min(0).default(0).describe("How many of the newest to leave out"),
  }),
  async run(context, { repo, state, thread, limit, skip }) {
    const rows = await context.db.pullRequest.findMany({
      where: { AND: [{ repo, state, threadId: thread }, visiblePulls(context.actor)] },
      orderBy: [{ createdAt: "desc" }, { repo: "asc" }, { number: "desc" }],
      skip,
      take: limit + 1,
      include: WITH_RUN,
    });
    return {
      pulls: await toViews(context, rows.slice(0, limit)),
      next: rows.length > limit ? skip + limit : undefined,
    };
  },
  table: ({ pulls }) =>
    pulls.map((pull) => ({
      pull: `${pull.repo}#${pull.number}`,
      state: pull.draft && pull.state === "open" ? "draft" : pull.state,
      checks: pull.state === "open" ? pull.checks : null,
      rounds: String(pull.rounds),
      cost: formatCost(pull),
      title: pull.title,
    })),
  text: ({ pulls, next }) =>
    lines([
      listText(pulls, "No thread has opened a pull request.", pullLine),
      ...(next ? [["For more, add ", code(`--skip ${next}`)]] : []),
    ]),
});

const onePull = z.strictObject({
  repo: repoField,
  number: z.coerce
    .number()
    .int()
    .min(1)
    .max(2 ** 31 - 1)
    .describe("The pull request's number"),
});

function switchFollowing<const Name extends string>(
  name: Name,
  summary: string,
  isOn: boolean,
): Command<Name, typeof onePull, { repo: string; number: number; following: boolean }> {
  return command({
    name,
    summary,
    input: onePull,
    positional: ["repo", "number"],
    async run(context, { repo, number }) {
      const { db, actor } = context;
      const where = { repo, number };
      const row = await db.pullRequest.findFirst({ where: { AND: [where, visiblePulls(actor)] }, include: WITH_RUN });
      if (!row) throw new AppError("not_found", `No thread that you can see has opened ${repo}#${number}.`);
      // Following spends the requester's budget, so fewer people may switch it on than off.
      if (isOn || !mayUseRepo(actor, repo, "write")) requireControl(actor, row.run, "follow the pull request of");
      if (isOn && row.state !== "open") throw new AppError("conflict", `${repo}#${number} is ${row.state}.`);
      const data = isOn
        ? { followedSince: row.followedSince ?? new Date(), earlierRounds: row.rounds }
        : { followedSince: null };
      await db.$transaction(async (tx) => {
        await tx.pullRequest.updateMany({ where, data });
        await audit(tx, actor, name, where);
      });
      if (isOn) await markDue(context, where);
      const [view] = await toViews(context, [{ ...row, ...data }]);
      return { repo, number, following: view?.following ?? false };
    },
    text: ({ repo, number, following }) => [
      code(`${repo}#${number}`),
      following
        ? " is followed."
        : isOn
          ? " is not followed, because following is off for its forge."
          : " is no longer followed.",
    ],
  });
}

export const followPullCommand = switchFollowing(
  "pulls.follow",
  "Follow a pull request again, with a new count of rounds",
  true,
);
export const unfollowPullCommand = switchFollowing(
  "pulls.unfollow",
  "Stop answering a pull request's reviews, checks and conflicts",
  false,
);
