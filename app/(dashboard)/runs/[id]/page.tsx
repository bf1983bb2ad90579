import type { ReactNode } from "react";
import { load } from "#app/_server/call.ts";
import { FactsBar } from "#components/run/facts-bar.tsx";
import { Steps } from "#components/run/steps.tsx";
import { Card } from "#components/ui/card.tsx";

export default async function RunPage({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const { id } = await params;
  const [run, { events }] = await Promise.all([load("runs.get", { id }), load("runs.events", { id })]);
  return (
    <div className="space-y-5">
      <FactsBar run={run} />
      <Card className="p-4">
        <h1 className="whitespace-pre-wrap">{run.request}</h1>
      </Card>
      <Steps events={events} />
      {run.error && <p className="text-bad">{run.error}</p>}
    </div>
  );
}
