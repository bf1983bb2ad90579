"use client";

import { type ReactNode, useSyncExternalStore } from "react";
import { runCommand } from "#app/(dashboard)/actions.ts";
import { AreaControl, SelectControl, TextControl } from "../form/controls.tsx";
import { ActionForm, Submit } from "../form/form.tsx";
import { Outcome } from "../form/outcome.tsx";
import { Card } from "../ui/card.tsx";

const COMMON = {
  "0 9 * * 1-5": "Weekdays at 9:00",
  "0 9 * * 1": "Mondays at 9:00",
  "0 17 * * 5": "Fridays at 17:00",
  "0 3 * * *": "Every night at 3:00",
  "0 9 1 * *": "The first of the month at 9:00",
};

const subscribeToNothing = () => () => {};
const browserTimeZone = (): string => Intl.DateTimeFormat().resolvedOptions().timeZone;

export function AddSchedule({ agents, repos }: { agents: string[]; repos: string[] }): ReactNode {
  const timezone = useSyncExternalStore(subscribeToNothing, browserTimeZone, () => "");
  return (
    <Card className="p-4">
      <ActionForm
        action={runCommand}
        values={{ command: "schedules.add" }}
        once
        className="grid grid-cols-1 gap-4 sm:grid-cols-2 lg:grid-cols-3"
      >
        <AreaControl
          name="text"
          label="Request"
          required
          placeholder="Update the dependencies and run the tests"
          className="col-span-full"
        />
        <TextControl
          name="cron"
          label="When"
          required
          stored="0 9 * * 1-5"
          list="times"
          hint="Five cron fields, or @daily"
          className="*:[input]:font-mono"
        />
        <TextControl name="timezone" label="Time zone" stored={timezone} placeholder="UTC" />
        <SelectControl name="agent" label="Agent" options={agents} blank="Your default" />
        <SelectControl name="repo" label="Repo" options={repos} blank="Your default" />
        <TextControl name="channel" label="Channel" placeholder="None" hint="Its members see the runs" />
        <SelectControl name="post" label="Post in Slack" options={{ true: "In that channel" }} blank="No" />
        <datalist id="times">
          {Object.entries(COMMON).map(([cron, label]) => (
            <option key={cron} value={cron} label={label} />
          ))}
        </datalist>
        <div className="col-span-full flex items-center gap-3">
          <Submit tone="primary">Add schedule</Submit>
          <Outcome marked />
        </div>
      </ActionForm>
    </Card>
  );
}
