import { SearchX } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { load } from "#app/_server/call.ts";
import { RunFrame } from "#components/run/frame.tsx";
import { StepSearch } from "#components/run/step-search.tsx";
import { Steps } from "#components/run/steps/steps.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { parseSeq, readQuery } from "#components/ui/url.ts";
import { loadOverview, type RunPageProps, runMetadata } from "./overview.ts";

export const generateMetadata = runMetadata;

export default async function RunPage({ params, searchParams }: RunPageProps): Promise<ReactNode> {
  const overview = await loadOverview((await params).id);
  const { id, thread, status, endedAt } = overview.run;
  const { q, errors, from, step } = await readQuery(searchParams);
  const page = await load("dashboard.steps", {
    id,
    text: q,
    errors: Boolean(errors),
    from: parseSeq(from),
    step: parseSeq(step),
  });
  const search = q || errors ? { q, errors } : undefined;
  // The step list follows a live run by itself, but search results change only when the server re-renders them.
  const key = JSON.stringify([id, from, step, search, search && page.events.length]);
  return (
    <RunFrame overview={overview} view="steps" follows={page.follows} tools={<StepSearch run={id} {...search} />}>
      <h2 className="sr-only">Steps</h2>
      {search && page.events.length === 0 ? (
        <Empty icon={<SearchX />} title={q ? "No step matches" : "No errors"}>
          <Link href={`/runs/${id}`} prefetch={false} className="link">
            Show every step
          </Link>
        </Empty>
      ) : (
        <Steps
          key={key}
          run={{ id, thread, status, endedAt, evidence: overview.run.evidence }}
          canControl={overview.canControl}
          isSecondPerson={overview.isSecondPerson}
          page={page}
          search={search}
        />
      )}
    </RunFrame>
  );
}
