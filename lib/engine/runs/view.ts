import type { Context } from "#core/command.ts";
import type { Effort, HarnessName, HarnessScope, Mode, Status } from "#core/constants.ts";
import { type Cost, toCost } from "#core/cost.ts";
import { type Delivery, resultLines } from "#core/delivery.ts";
import { AppError } from "#core/errors.ts";
import type { HostFacts, Usage } from "#core/events.ts";
import type { CheckResult, Evidence } from "#core/evidence.ts";
import type { Services } from "#core/services.ts";
import type { Shown } from "#core/shown.ts";
import { code, headline, lines, link, type Text } from "#core/text.ts";
import { evidenceOf } from "#machine/workspace/stored-evidence.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { Prisma } from "#platform/db/generated/client.ts";
import { modeOf } from "#platform/db/run-row.ts";
import { keptChoices } from "./kept-choices.ts";
import { deliveriesOf } from "./result.ts";
import { shownBy } from "./shown.ts";

export const withRequesterAndChannel = { requester: true, channel: true } as const;
export type RunRow = Prisma.RunGetPayload<{ include: typeof withRequesterAndChannel }>;

const KEPT_CHOICES = ["model", "effort", "mode"] as const;
export type KeptChoice = (typeof KEPT_CHOICES)[number];

/** A run as users and their programs see it. */
export interface RunView extends Shown {
  id: string;
  url: string;
  status: Status;
  request: string;
  agent: string;
  harness: HarnessName;
  harnessScope: HarnessScope;
  model: string;
  effort: Effort | null;
  mode: Mode;
  /** Which of those three the thread keeps, because a request named them. The others follow the settings. */
  kept: KeptChoice[];
  repo: string | null;
  branch: string | null;
  thread: string;
  /** The channel's name. */
  channel: string | null;
  channelId: string | null;
  isChannelPrivate: boolean;
  requester: string;
  parent: string | null;
  reply: string | null;
  error: string | null;
  /** Empty until the run has ended. */
  deliveries: Delivery[];
  /** Each required check, from its last run. */
  checks: (CheckResult & { repo: string; commit: string })[];
  /** What the server saw of the pushed work, for each repo. */
  evidence: Evidence[];
  warnings: string[];
  usage: Usage & Cost & { modelCalls: number };
  facts: HostFacts | null;
  createdAt: string;
  startedAt: string | null;
  endedAt: string | null;
}

export function runUrl({ urls }: Pick<Services, "urls">, id: string): string {
  return `${urls.public}/runs/${id}`;
}

export function toView(services: Pick<Services, "urls">, row: RunRow): RunView {
  const { id, status, request, agent, harnessScope, model, repo, branch, channelId, reply, error, warnings } = row;
  const kept = keptChoices(row);
  const evidence = evidenceOf(row);
  return {
    id,
    url: runUrl(services, id),
    status,
    request,
    agent,
    harness: row.harness,
    harnessScope,
    model,
    effort: row.effort,
    mode: modeOf(row),
    kept: KEPT_CHOICES.filter((choice) => kept[choice] === row[choice]),
    repo,
    branch,
    thread: row.threadId,
    channel: row.channel?.name ?? null,
    channelId,
    isChannelPrivate: row.channel?.private ?? false,
    requester: row.requester.name,
    parent: row.parentId,
    reply,
    error,
    deliveries: row.endedAt ? deliveriesOf(row) : [],
    checks: evidence.flatMap((each) =>
      each.checks.map((check) => ({ ...check, repo: each.repo, commit: each.commit })),
    ),
    evidence,
    warnings,
    ...shownBy(services, row),
    usage: {
      input: row.inputTokens,
      output: row.outputTokens,
      cacheRead: row.cacheReadTokens,
      cacheWrite: row.cacheWriteTokens,
      modelCalls: row.modelCalls,
      ...toCost(row),
    },
    facts: row.facts as HostFacts | null,
    createdAt: row.createdAt.toISOString(),
    startedAt: row.startedAt?.toISOString() ?? null,
    endedAt: row.endedAt?.toISOString() ?? null,
  };
}

/** Loads a run. One that the actor cannot access is reported as not found. */
export async function getVisibleRun({ db, actor }: Pick<Context, "db" | "actor">, id: string): Promise<RunRow> {
  const row = await db.run.findFirst({ where: { id, ...visibleRuns(actor) }, include: withRequesterAndChannel });
  if (!row) throw new AppError("not_found", `There is no run ${id}.`);
  return row;
}

export function runLine(run: RunView): Text {
  return [code(run.id), ` ${run.status}, ${run.agent} on ${run.harness}: ${headline(run.request, 60)}`];
}

/** Returns a line that names what the thread keeps, if it keeps anything. */
export function keptLines(run: RunView): string[] {
  return run.kept.length > 0 ? [`This thread keeps ${run.kept.map((key) => `${key}:${run[key]}`).join(" ")}`] : [];
}

/** A run that fails may have answered before it did, so both are shown. */
export function outcomeText({ reply, error }: RunView): string {
  return [reply, error].filter(Boolean).join("\n\n");
}

export function runText(run: RunView): Text {
  const outcome = outcomeText(run);
  const result = resultLines(run);
  return lines([
    runLine(run),
    `${run.harness} harness (${run.harnessScope} scope), ${run.model}`,
    ...keptLines(run),
    link(run.url),
    ...(outcome ? ["", outcome] : []),
    ...(result.length > 0 ? ["", ...result] : []),
  ]);
}
