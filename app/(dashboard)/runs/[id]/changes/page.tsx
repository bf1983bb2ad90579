import type { ReactNode } from "react";
import { load } from "#app/_server/call.ts";
import { Changes } from "#components/run/changes.tsx";
import { RunFrame } from "#components/run/frame.tsx";
import { loadOverview, type RunPageProps, runMetadata } from "../overview.ts";

export const generateMetadata = runMetadata;

export default async function ChangesPage({ params }: RunPageProps): Promise<ReactNode> {
  const overview = await loadOverview((await params).id);
  const { id, endedAt } = overview.run;
  return (
    <RunFrame overview={overview} view="changes">
      <Changes {...(await load("runs.diff", { id }))} live={!endedAt} />
    </RunFrame>
  );
}
