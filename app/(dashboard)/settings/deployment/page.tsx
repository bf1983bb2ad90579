import type { Metadata } from "next";
import type { ReactNode } from "react";
import { call, viewer } from "#app/_server/call.ts";
import { BudgetSettings } from "#components/budgets/settings.tsx";
import { ActionForm, Submit } from "#components/form/form.tsx";
import { Outcome } from "#components/form/outcome.tsx";
import { AuditLog } from "#components/settings/audit-log.tsx";
import { Compaction } from "#components/settings/compaction.tsx";
import { SettingsHeader } from "#components/settings/header.tsx";
import { People } from "#components/settings/people.tsx";
import { Hosts, Providers, Repos } from "#components/settings/resources.tsx";
import { ScopeForms } from "#components/settings/scope-forms.tsx";
import { Tokens } from "#components/settings/tokens.tsx";
import { Traces } from "#components/settings/traces.tsx";
import { SectionLinks } from "#components/ui/section.tsx";
import { parseSeq } from "#components/ui/url.ts";
import { hasGrant } from "#core/command.ts";
import { reloadFiles, saveSettings } from "../actions.ts";
import { addPerson, changePerson } from "./people-actions.ts";
import { changeTraces } from "./trace-actions.ts";

export const metadata: Metadata = { title: "Deployment" };

const AUDIT_PAGE = 15;

export default async function DeploymentPage({
  searchParams,
}: {
  searchParams: Promise<{ before?: string }>;
}): Promise<ReactNode> {
  const target = { scope: "deployment" } as const;
  const actor = await viewer();
  const before = parseSeq((await searchParams).before);
  const [view, { providers }, { repos }, hosts, budgets, people, tokens, audit, { forgeNames }] = await Promise.all([
    call("settings.view", target),
    call("providers.list", {}),
    call("repos.list", {}),
    call("egress.list", {}),
    hasGrant(actor, "config:write") && call("budgets.list", {}),
    hasGrant(actor, "users:write") && call("users.list", {}),
    actor.admin && call("tokens.list", {}),
    actor.admin && call("audit.list", { before, limit: AUDIT_PAGE }),
    call("dashboard.setup", {}),
  ]);
  const save = saveSettings.bind(null, target);
  const sections = {
    harness: "Agents",
    compaction: "Compaction",
    ...(budgets && { budgets: "Budgets" }),
    providers: "Providers",
    repos: "Repos",
    hosts: "Allowed hosts",
    traces: "Traces",
    ...(people && { people: "People" }),
    ...(audit && { tokens: "Tokens", audit: "Audit log" }),
  };
  return (
    <>
      <SettingsHeader
        tab="Deployment"
        title="Deployment"
        about="Where this page and config.yaml set the same thing, the later change stands."
      >
        {view.mayEdit && (
          <ActionForm action={reloadFiles} label="Reload" className="flex flex-wrap items-center gap-3">
            <Outcome />
            <Submit title="Read config.yaml and .env.local again">Reload files</Submit>
          </ActionForm>
        )}
      </SettingsHeader>
      <SectionLinks sections={sections} />
      <ScopeForms view={view} save={save} />
      <Compaction view={view} save={save} />
      {budgets && <BudgetSettings {...budgets} />}
      <Providers providers={providers} />
      <Repos repos={repos} mayEdit={hasGrant(actor, "repos:write")} isAdmin={actor.admin} />
      <Hosts allow={hosts.allow} registries={hosts.registries} />
      <Traces {...(await call("traces.show", {}))} change={actor.admin ? changeTraces : undefined} />
      {people && (
        <People users={people.users} forges={forgeNames} viewer={actor} add={addPerson} change={changePerson} />
      )}
      {tokens && <Tokens tokens={tokens.tokens.filter(({ user }) => user !== actor.name)} />}
      {audit && <AuditLog {...audit} paged={before !== undefined} />}
    </>
  );
}
