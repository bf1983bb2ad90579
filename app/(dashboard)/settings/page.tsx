import type { Metadata } from "next";
import type { ReactNode } from "react";
import { call, viewer } from "#app/_server/call.ts";
import { ClearAll } from "#components/settings/clear.tsx";
import { SettingsHeader } from "#components/settings/header.tsx";
import { ScopeForms } from "#components/settings/scope-forms.tsx";
import { Tokens } from "#components/settings/tokens.tsx";
import { clearSettings, createToken, saveSettings } from "./actions.ts";

export const metadata: Metadata = { title: "Your settings" };

export default async function SettingsPage(): Promise<ReactNode> {
  const target = { scope: "me" } as const;
  const { name, admin, grants } = await viewer();
  const [view, { tokens }] = await Promise.all([call("settings.view", target), call("tokens.list", { user: name })]);
  const standing = admin ? "an admin" : grants.length > 0 ? `a member with ${grants.join(", ")}` : "a member";
  return (
    <>
      <SettingsHeader
        tab="You"
        title="Your settings"
        about={`You are ${standing}. These settings apply wherever you ask from.`}
      />
      <ScopeForms view={view} save={saveSettings.bind(null, target)} />
      <Tokens tokens={tokens} create={createToken} />
      <ClearAll view={view} clear={clearSettings.bind(null, target)} />
    </>
  );
}
