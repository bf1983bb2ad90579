import { ChartColumn, Download } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { Standings } from "#components/budgets/standings.tsx";
import { Breakdown } from "#components/costs/breakdown.tsx";
import { ByDay } from "#components/costs/by-day.tsx";
import { Harnesses } from "#components/costs/harnesses.tsx";
import { PullOutcomes } from "#components/costs/outcomes.tsx";
import { Totals } from "#components/costs/totals.tsx";
import { RunsHeader } from "#components/runs/header.tsx";
import { buttonClass } from "#components/ui/button.tsx";
import { Card } from "#components/ui/card.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { modelLabel, plural } from "#components/ui/format.ts";
import { Notice } from "#components/ui/notice.tsx";
import { Tabs } from "#components/ui/tabs.tsx";
import { readQuery, type SearchParams } from "#components/ui/url.ts";

export const metadata: Metadata = { title: "Costs" };

const PERIODS = [7, 30, 90];

export default async function CostsPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const requestedDays = Number((await readQuery(searchParams)).days);
  const days = PERIODS.includes(requestedDays) ? requestedDays : 30;
  const [report, budgets] = await Promise.all([call("dashboard.costs", { days }), call("budgets.list", {})]);
  const { total } = report;
  return (
    <>
      <RunsHeader title="Costs" about="What the runs that you can see spent on models. Days are in UTC.">
        <div className="flex gap-3">
          <Tabs
            label="Period"
            tabs={PERIODS.map((count) => ({
              href: `/costs?days=${count}`,
              label: `${count} days`,
              current: count === days,
            }))}
          />
          <a href={`/api/dashboard/costs?days=${days}`} download className={buttonClass({ size: "small" })}>
            <Download />
            Export CSV
          </a>
        </div>
      </RunsHeader>
      <Standings {...budgets} />
      {total.runs === 0 ? (
        <Empty icon={<ChartColumn />} title={`No runs in the last ${days} days`} />
      ) : (
        <div className="space-y-4">
          {total.floors > 0 && (
            <Notice tone="warn">{`${plural(total.floors, "run")} may have cost more than these sums hold, because a model call was cut off or had no known price. A model's price can be given in config.yaml.`}</Notice>
          )}
          <Card>
            <Totals total={total} />
            <ByDay days={report.days} />
          </Card>
          <Harnesses harnesses={report.harnesses} />
          <div className="grid grid-cols-1 gap-4 md:grid-cols-2">
            <Breakdown title="By person" rows={report.people} />
            <Breakdown title="By channel" rows={report.channels} label={(name) => `#${name}`} />
            <Breakdown title="By agent" rows={report.agents} />
            <Breakdown title="By model" rows={report.models} label={modelLabel} />
          </div>
          {report.outcomes.total.opened > 0 && (
            <div className="space-y-2">
              <PullOutcomes outcomes={report.outcomes} />
              <a
                href={`/api/dashboard/costs?days=${days}&of=pulls`}
                download
                className="block text-right text-muted text-xs underline hover:text-ink"
              >
                Download this table
              </a>
            </div>
          )}
        </div>
      )}
    </>
  );
}
