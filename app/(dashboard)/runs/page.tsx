import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { StatusBadge } from "#components/run/status.tsx";
import { Card } from "#components/ui/card.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { PageHeader } from "#components/ui/page-header.tsx";
import { headline } from "#core/text.ts";

export const metadata: Metadata = { title: "Runs" };

export default async function RunsPage(): Promise<ReactNode> {
  const { runs } = await call("runs.list", {});
  return (
    <>
      <PageHeader title="Runs" />
      {runs.length === 0 ? (
        <Empty title="No runs yet" />
      ) : (
        <Card className="divide-y">
          {runs.map((run) => (
            <Link key={run.id} href={`/runs/${run.id}`} className="flex gap-4 px-4 py-2.5 hover:bg-sunken">
              <StatusBadge status={run.status} />
              <span className="grow truncate">{headline(run.request)}</span>
              <span className="text-muted">{`${run.agent} on ${run.harness}, ${run.model}`}</span>
            </Link>
          ))}
        </Card>
      )}
    </>
  );
}
