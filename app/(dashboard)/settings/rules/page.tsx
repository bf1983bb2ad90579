import type { Metadata } from "next";
import type { ReactNode } from "react";
import { call, viewer } from "#app/_server/call.ts";
import { ButtonsForm } from "#components/form/buttons.tsx";
import { ActionForm, Submit } from "#components/form/form.tsx";
import { SettingsHeader } from "#components/settings/header.tsx";
import { RulesDraft } from "#components/settings/rules-draft.tsx";
import { Section } from "#components/ui/section.tsx";
import { revertRules, submitDraft } from "./actions.ts";

export const metadata: Metadata = { title: "Rules" };

export default async function RulesPage(): Promise<ReactNode> {
  const { text, source, limit } = await call("gate.rules", {});
  const { admin } = await viewer();
  return (
    <>
      <SettingsHeader
        tab="Rules"
        title="Rules"
        about="Try a draft of the gate's rules on past calls. Nothing changes until an admin adopts it."
      />
      <ActionForm action={submitDraft} label="Draft rules" className="grid grid-cols-1 gap-8">
        <RulesDraft current={text} limit={limit} mayAdopt={admin} />
      </ActionForm>
      {source === "command" && (
        <Section
          title="Adopted rules"
          about="The gate uses rules that an admin adopted, in place of those in config.yaml."
        >
          {admin && (
            <ButtonsForm action={revertRules} confirm="Drop the adopted rules, and use those in config.yaml?">
              <Submit>Use config.yaml's rules</Submit>
            </ButtonsForm>
          )}
        </Section>
      )}
    </>
  );
}
