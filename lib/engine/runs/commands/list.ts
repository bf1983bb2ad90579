import { z } from "zod";
import { command } from "#core/command.ts";
import { HARNESS_SCOPES, HARNESSES, STATUSES } from "#core/constants.ts";
import { repoLabel } from "#core/repo-label.ts";
import { code, lines, type Text } from "#core/text.ts";
import { channelName } from "#platform/access/channels.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { Prisma } from "#platform/db/generated/client.ts";
import { type RunView, runLine, toView, withRequesterAndChannel } from "../view.ts";
import { searchFilter } from "./search.ts";

const filterText = z.string().trim().min(1).max(500);

const day = z.iso.date("expected a day, such as 2027-01-31");

const filters = z.strictObject({
  status: z.enum(STATUSES).optional(),
  agent: filterText.optional(),
  harness: z.enum(HARNESSES).optional(),
  scope: z.enum(HARNESS_SCOPES).optional().describe("The scope that chose the harness"),
  person: filterText.optional().describe("The requester's name"),
  channel: channelName.optional(),
  repo: filterText.optional(),
  text: filterText.optional().describe("Words in the request, in any order, or a run's id or address"),
  since: day.optional().describe("Only runs from this day on, in UTC, such as 2027-01-31"),
  until: day.optional().describe("Only runs up to the end of this day"),
  thread: filterText.optional(),
  parent: filterText.optional().describe("Only this run's children, oldest first"),
  cursor: filterText.optional().describe("The `next` of the page before"),
  limit: z.int().min(1).max(500).default(50),
});

function toWhere(input: z.output<typeof filters>): Prisma.RunWhereInput {
  const { status, agent, harness, scope, person, channel, repo, thread, parent, cursor, since, until } = input;
  return {
    status,
    agent,
    harness,
    harnessScope: scope,
    repo,
    threadId: thread,
    parentId: parent,
    createdAt: { gte: since && new Date(since), lte: until && new Date(`${until}T23:59:59.999Z`) },
    ...(person && { requester: { name: person.toLowerCase() } }),
    ...(channel && { channel: { OR: [{ id: channel }, { name: { in: [channel, channel.toLowerCase()] } }] } }),
    ...(cursor && { id: parent ? { gt: cursor } : { lt: cursor } }),
  };
}

function listLine(run: RunView): Text {
  const facts = [run.requester, run.repo, `${run.createdAt.slice(0, 16).replace("T", " ")} UTC`];
  return [runLine(run), ` (${facts.filter(Boolean).join(", ")})`];
}

export const listRuns = command({
  name: "runs.list",
  summary: "List the runs that you can see, newest first",
  input: filters,
  async run(context, input) {
    const rows = await context.db.run.findMany({
      where: {
        AND: [
          toWhere(input),
          visibleRuns(context.actor),
          input.text ? await searchFilter(context.sql, input.text) : {},
        ],
      },
      orderBy: { id: input.parent ? "asc" : "desc" },
      take: input.limit + 1,
      include: withRequesterAndChannel,
    });
    const runs = rows.slice(0, input.limit).map((row) => toView(context, row));
    return { runs, next: rows.length > input.limit ? runs.at(-1)?.id : undefined };
  },
  table: ({ runs }) =>
    runs.map(({ id, status, requester, repo, agent, createdAt, request }) => ({
      id,
      status,
      person: requester,
      repo: repo && repoLabel(repo),
      agent,
      asked: createdAt,
      request,
    })),
  text: ({ runs, next }) =>
    runs.length === 0
      ? "No runs."
      : lines([...runs.map(listLine), ...(next ? [["For more, add ", code(`--cursor ${next}`)]] : [])]),
});
