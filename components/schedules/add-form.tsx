"use client";

import { type FormEvent, type ReactNode, useEffect, useState, useTransition } from "react";
import type { Acted } from "#app/_server/act.ts";
import { addSchedule } from "#app/(dashboard)/schedules/actions.ts";
import { Button } from "#components/ui/button.tsx";
import { Card } from "#components/ui/card.tsx";
import { Field, Input, Select, Textarea } from "#components/ui/input.tsx";
import { Notice } from "#components/ui/notice.tsx";

export function AddSchedule({ agents, repos }: { agents: string[]; repos: string[] }): ReactNode {
  const [outcome, setOutcome] = useState<Acted<unknown>>();
  const [pending, startTransition] = useTransition();
  const [timezone, setTimezone] = useState("UTC");
  useEffect(() => setTimezone(Intl.DateTimeFormat().resolvedOptions().timeZone), []);
  const fault = outcome?.ok === false ? outcome : undefined;

  // Not a form action, which would clear what was typed even when it is refused.
  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = event.currentTarget;
    const filled = Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));
    startTransition(async () => {
      const added = await addSchedule({ cron: "", text: "", ...filled });
      setOutcome(added);
      if (added.ok) form.reset();
    });
  }

  const choice = (name: string, options: string[]): ReactNode => (
    <Select name={name}>
      <option value="">Your default</option>
      {options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </Select>
  );
  return (
    <Card className="p-4">
      <form onSubmit={submit} className="grid gap-4 sm:grid-cols-2 lg:grid-cols-5">
        <Field label="Request" error={fault?.fields.text} className="col-span-full">
          <Textarea name="text" rows={3} required placeholder="Update the dependencies and run the tests" />
        </Field>
        <Field label="When" hint="Five cron fields, or @daily" error={fault?.fields.cron}>
          <Input
            name="cron"
            required
            defaultValue="0 9 * * 1-5"
            className="font-mono"
            aria-invalid={!!fault?.fields.cron}
          />
        </Field>
        <Field label="Time zone" error={fault?.fields.timezone}>
          <Input name="timezone" value={timezone} onChange={({ target }) => setTimezone(target.value)} />
        </Field>
        <Field label="Agent">{choice("agent", agents)}</Field>
        <Field label="Repo">{choice("repo", repos)}</Field>
        <Field label="Channel" hint="Its members see the runs" error={fault?.fields.channel}>
          <Input name="channel" placeholder="None" />
        </Field>
        {fault && Object.keys(fault.fields).length === 0 && (
          <Notice tone="bad" className="col-span-full">
            {fault.message}
          </Notice>
        )}
        <div className="col-span-full">
          <Button tone="primary" disabled={pending}>
            Add schedule
          </Button>
        </div>
      </form>
    </Card>
  );
}
