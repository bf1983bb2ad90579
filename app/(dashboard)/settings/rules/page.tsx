import type { Metadata } from "next";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { ActionForm } from "#components/form/form.tsx";
import { SettingsHeader } from "#components/settings/header.tsx";
import { RulesDraft } from "#components/settings/rules-draft.tsx";
import { replayDraft } from "./actions.ts";

export const metadata: Metadata = { title: "Rules" };

export default async function RulesPage(): Promise<ReactNode> {
  const { text, limit } = await call("gate.rules", {});
  return (
    <>
      <SettingsHeader
        tab="Rules"
        title="Rules"
        about="Try a draft of the gate's rules on past calls. Nothing changes until you put it in config.yaml and reload."
      />
      <ActionForm action={replayDraft} label="Draft rules" className="grid grid-cols-1 gap-8">
        <RulesDraft current={text} limit={limit} />
      </ActionForm>
    </>
  );
}
