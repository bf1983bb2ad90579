import { CalendarClock } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { StableList } from "#components/list/stable-list.tsx";
import { RunsHeader } from "#components/runs/header.tsx";
import { AddSchedule } from "#components/schedules/add-form.tsx";
import { ScheduleRow } from "#components/schedules/row.tsx";
import { LiveRefresh } from "#components/shell/pulse.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { Section } from "#components/ui/section.tsx";

export const metadata: Metadata = { title: "Schedules" };

export default async function SchedulesPage(): Promise<ReactNode> {
  const [{ schedules }, { agents, repos }] = await Promise.all([
    call("schedules.list", {}),
    call("dashboard.choices", {}),
  ]);
  return (
    <>
      <LiveRefresh on={["scheduled"]} />
      <RunsHeader
        title="Schedules"
        about="Requests that run at set times, as their owner. Three failures in a row pause one."
      />
      <div className="mb-9">
        <StableList
          className="divide-y rounded-lg border bg-surface shadow-card"
          empty={
            <Empty title="No schedules yet" icon={<CalendarClock />}>
              Add one for work that comes round, such as a weekly update of dependencies.
            </Empty>
          }
        >
          {schedules.map((schedule) => (
            <ScheduleRow key={schedule.id} schedule={schedule} />
          ))}
        </StableList>
      </div>
      <Section title="New schedule">
        <AddSchedule agents={agents} repos={repos} />
      </Section>
    </>
  );
}
