import type { ReactNode } from "react";
import { runCommand } from "#app/(dashboard)/actions.ts";
import { AreaControl, SelectControl, TextControl } from "../form/controls.tsx";
import { ActionForm, Submit } from "../form/form.tsx";
import { Outcome } from "../form/outcome.tsx";
import { Card } from "../ui/card.tsx";
import { Timing } from "./timing.tsx";

export function AddSchedule({ agents, repos }: { agents: string[]; repos: string[] }): ReactNode {
  return (
    <Card className="p-4">
      <ActionForm
        action={runCommand}
        values={{ command: "schedules.add" }}
        once
        className="grid grid-cols-1 gap-4 sm:grid-cols-2 lg:grid-cols-4"
      >
        <AreaControl
          name="text"
          label="Request"
          required
          placeholder="Update the dependencies and run the tests"
          className="col-span-full"
        />
        <Timing />
        <SelectControl name="agent" label="Agent" options={agents} blank="Your default" />
        <SelectControl name="repo" label="Repo" options={repos} blank="Your default" />
        <TextControl name="channel" label="Channel" placeholder="None" hint="Its members see the runs" />
        <SelectControl
          name="post"
          label="Post in Slack"
          options={{ true: "In that channel" }}
          blank="No"
          hint="The bot must be in the channel"
        />
        <div className="col-span-full flex items-center gap-3">
          <Submit tone="primary">Add schedule</Submit>
          <Outcome marked />
        </div>
      </ActionForm>
    </Card>
  );
}
