import { Plus } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { call, viewer } from "#app/_server/call.ts";
import { RunList } from "#components/runs/run-list.tsx";
import { LiveRefresh } from "#components/shell/pulse.tsx";
import { SetupList } from "#components/start/setup-list.tsx";
import { ButtonLink } from "#components/ui/button.tsx";
import { PageHeader } from "#components/ui/page-header.tsx";
import { Section } from "#components/ui/section.tsx";

export const metadata: Metadata = { title: "Get started" };

export default async function StartPage(): Promise<ReactNode> {
  const [setup, models, budgets, choices] = await Promise.all([
    call("dashboard.setup", {}),
    call("providers.list", {}),
    call("budgets.list", {}),
    call("dashboard.choices", {}),
  ]);
  return (
    <div className="mx-auto max-w-3xl">
      <LiveRefresh />
      <PageHeader
        title="Welcome to Switchboard"
        about="It runs coding agents for your team, and every tool call passes its gate."
      >
        {setup.asked && (
          <ButtonLink href="/chat" tone="primary">
            <Plus />
            New request
          </ButtonLink>
        )}
      </PageHeader>
      {setup.demo.length > 0 && (
        <Section
          title="Watch the demo"
          about="A scripted model fixes a failing test on each harness. The harnesses, the gate and the sandbox are real."
        >
          <RunList runs={setup.demo} />
        </Section>
      )}
      <Section title="Set up">
        <SetupList setup={setup} models={models} budgets={budgets} choices={choices} viewer={await viewer()} />
      </Section>
    </div>
  );
}
