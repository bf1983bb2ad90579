import { FileDiff } from "lucide-react";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { tryCommand } from "#app/_server/try-command.ts";
import { Desk } from "#components/changes/desk.tsx";
import { FollowChanges } from "#components/changes/follow.tsx";
import { TakeChanges } from "#components/changes/take.tsx";
import { RunFrame } from "#components/run/frame.tsx";
import { DiffView } from "#components/ui/diff.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { Notice } from "#components/ui/notice.tsx";
import { Tabs } from "#components/ui/tabs.tsx";
import { parseSeq, readQuery } from "#components/ui/url.ts";
import { isLive } from "#core/constants.ts";
import { loadOverview, type RunPageProps, runMetadata } from "../overview.ts";

export const generateMetadata = runMetadata;

export default async function ChangesPage({ params, searchParams }: RunPageProps): Promise<ReactNode> {
  const overview = await loadOverview((await params).id);
  const { id, thread, repo, endedAt } = overview.run;
  const query = await readQuery(searchParams);
  const step = parseSeq(query.step);
  const scope = step ?? (query.show === "branch" ? "branch" : "run");
  const [changes, proposals, workflow] = await Promise.all([
    tryCommand("dashboard.changes", { id, scope }),
    call("dashboard.proposals", { id }),
    overview.delegates && !endedAt ? call("runs.workflow", { id }) : undefined,
  ]);
  const { repos = [], stored } = changes.ok ? changes.result : {};
  const coder = workflow?.children.find(({ run }) => isLive(run.status))?.run;

  const path = `/runs/${id}/changes`;
  const bases = scope === "branch" ? [...new Set(repos.map(({ base }) => base))].join(" and ") : "";
  const scopes = [
    { href: path, label: "This run", current: scope === "run" },
    { href: `${path}?show=branch`, label: `Whole branch${bases && ` against ${bases}`}`, current: scope === "branch" },
    ...(step ? [{ href: `${path}?step=${step}`, label: `Step ${step}`, current: true }] : []),
  ];
  const subject = step ? "This call" : scope === "branch" ? "This branch" : "This run";
  const empty = !changes.ok ? (
    <Notice tone="warn">{changes.message}</Notice>
  ) : stored?.diff ? (
    <>
      {stored.truncated && <Notice tone="warn">This diff was too large to keep whole.</Notice>}
      <DiffView diff={stored.diff} />
    </>
  ) : (
    <Empty icon={<FileDiff />} title={endedAt || step ? `${subject} changed no files` : "No changes yet"} />
  );
  return (
    <RunFrame overview={overview} view="changes" tools={<TakeChanges id={id} proposals={proposals} />}>
      {!endedAt && <FollowChanges id={id} after={overview.progress.seq} />}
      {coder && <FollowChanges key={coder.id} id={coder.id} after={0} />}
      <Tabs label="Which changes" tabs={scopes} className="mb-3 border-t pt-3" />
      <Desk key={id} run={{ id, thread, repo }} repos={repos} empty={empty} />
    </RunFrame>
  );
}
