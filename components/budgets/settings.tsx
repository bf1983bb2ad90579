import type { ReactNode } from "react";
import { runCommand } from "#app/(dashboard)/actions.ts";
import { formatDollars } from "#core/dollars.ts";
import type { ResultOf } from "#server/runtime.ts";
import { CommandButton } from "../form/command-button.tsx";
import { TextControl } from "../form/controls.tsx";
import { AddForm, List, ROW } from "../settings/list.tsx";
import { Section } from "../ui/section.tsx";

export function BudgetSettings({ settings }: ResultOf<"budgets.list">): ReactNode {
  const form = (
    <AddForm action={runCommand} values={{ command: "budgets.set" }} label="Set budget">
      <TextControl
        name="budget"
        label="Whose budget"
        hideLabel
        required
        placeholder="eachPerson"
        hint="deployment, eachPerson, person:alice, group:platform or channel:support"
        className="min-w-56 flex-1"
      />
      <TextControl name="monthUsd" label="Dollars a month" hideLabel required placeholder="Dollars, or none" />
    </AddForm>
  );
  return (
    <Section
      id="budgets"
      title="Budgets"
      about="What may be spent on models in a calendar month. Runs warn at 80%, and stop when a budget is used up."
    >
      <List empty="No budgets." add={form}>
        {settings.map(({ budget, monthUsd, source }) => (
          <li key={budget} className={ROW}>
            <span className="wrap-anywhere font-medium">{budget}</span>
            <span className="grow tabular-nums">
              {monthUsd === null ? "No limit" : `${formatDollars(monthUsd)} a month`}
            </span>
            {source === "command" ? (
              <CommandButton run="budgets.unset" input={{ budget }} title="Go back to config.yaml or the default">
                Reset
              </CommandButton>
            ) : (
              <span className="text-muted text-xs">{source}</span>
            )}
          </li>
        ))}
      </List>
    </Section>
  );
}
