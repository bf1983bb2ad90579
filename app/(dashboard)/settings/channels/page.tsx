import { ChevronRight, Hash, Lock } from "lucide-react";
import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { call, viewer } from "#app/_server/call.ts";
import { Checkbox, TextControl } from "#components/form/controls.tsx";
import { SettingsHeader } from "#components/settings/header.tsx";
import { AddForm, Chips, List, ROW } from "#components/settings/list.tsx";
import { hasGrant } from "#core/command.ts";
import { addChannel } from "../actions.ts";

export const metadata: Metadata = { title: "Channels" };

export default async function ChannelsPage(): Promise<ReactNode> {
  const mayEdit = hasGrant(await viewer(), "config:write");
  const { channels } = await call("channels.list", {});
  const add = mayEdit && (
    <AddForm action={addChannel} label="Add channel">
      <TextControl name="name" label="New channel's name" hideLabel placeholder="Name" className="flex-1" />
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the checkbox is one */}
      <label className="flex h-8 items-center gap-1.5 px-1">
        <Checkbox name="private" value="yes" stored={false} />
        Private
      </label>
    </AddForm>
  );
  return (
    <>
      <SettingsHeader
        tab="Channels"
        title="Channels"
        about={`A channel's settings apply to everyone who asks in it.${mayEdit ? "" : " Changing or adding one needs the config:write grant."}`}
      />
      <List empty="No channels yet. One appears here when it is first used." add={add}>
        {channels.map(({ id, name, settings, private: isPrivate }) => (
          <li key={id}>
            <Link
              href={`/settings/channels/${encodeURIComponent(id)}`}
              prefetch={false}
              className={`${ROW} relative pr-10 -outline-offset-2 hover:bg-ink/3`}
            >
              <span className="wrap-anywhere flex items-center gap-1.5 font-medium sm:w-40">
                {isPrivate ? <Lock aria-label="Private" className="text-muted" /> : <Hash className="text-muted" />}
                {name}
              </span>
              <span className="min-w-32 flex-1 text-muted text-xs">
                {Object.keys(settings).length > 0 ? (
                  <Chips settings={Object.entries(settings)} />
                ) : (
                  "Inherits everything"
                )}
              </span>
              <ChevronRight className="absolute right-4 text-muted" />
            </Link>
          </li>
        ))}
      </List>
    </>
  );
}
