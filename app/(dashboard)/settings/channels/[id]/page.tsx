import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { call, viewer } from "#app/_server/call.ts";
import { tryCommand } from "#app/_server/try-command.ts";
import { ChannelAccess } from "#components/settings/channel-access.tsx";
import { ClearAll } from "#components/settings/clear.tsx";
import { SettingsHeader } from "#components/settings/header.tsx";
import { Chips, List, ROW } from "#components/settings/list.tsx";
import { ScopeForms } from "#components/settings/scope-forms.tsx";
import { Avatar } from "#components/ui/avatar.tsx";
import { Section } from "#components/ui/section.tsx";
import { clearSettings, saveSettings } from "../../actions.ts";

export const metadata: Metadata = { title: "Channel settings" };

export default async function ChannelPage({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const target = { scope: "channel", channel: decodeURIComponent((await params).id) } as const;
  // An invalid channel name also returns 404.
  const found = await tryCommand("settings.view", target);
  const view = found.ok ? found.result : notFound();
  const access = await call("channels.access", { name: target.channel });
  return (
    <>
      <SettingsHeader
        tab="Channels"
        title={`#${view.owner.name}`}
        about="These apply to everyone who asks in this channel."
      />
      <ScopeForms view={view} save={saveSettings.bind(null, target)} />
      <ChannelAccess access={access} viewer={await viewer()} />
      {view.overriders && (
        <Section id="overrides" title="Personal overrides" about="These people's own settings override the channel's.">
          <List empty="Nobody overrides this channel.">
            {view.overriders.map(({ name, settings }) => (
              <li key={name} className={ROW}>
                <Avatar name={name} />
                <span className="wrap-anywhere font-medium">{name}</span>
                <Chips settings={settings} />
              </li>
            ))}
          </List>
        </Section>
      )}
      {view.mayEdit && <ClearAll view={view} clear={clearSettings.bind(null, target)} />}
    </>
  );
}
