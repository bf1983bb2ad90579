import type { Metadata } from "next";
import type { ReactNode } from "react";
import { call, viewer } from "#app/_server/call.ts";
import { TextControl } from "#components/form/controls.tsx";
import { FieldForm } from "#components/form/field-form.tsx";
import { GroupRow } from "#components/settings/group.tsx";
import { SettingsHeader } from "#components/settings/header.tsx";
import { AddForm, List } from "#components/settings/list.tsx";
import { Card } from "#components/ui/card.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { Section } from "#components/ui/section.tsx";
import { hasGrant } from "#core/command.ts";
import { addGroup, saveClaim } from "./actions.ts";

export const metadata: Metadata = { title: "Groups" };

export default async function GroupsPage(): Promise<ReactNode> {
  const actor = await viewer();
  const listed = hasGrant(actor, "users:write") && (await call("groups.list", {}));
  const add = actor.admin && (
    <AddForm action={addGroup} label="Add group">
      <TextControl name="name" label="New group's name" hideLabel placeholder="Name" className="flex-1" />
    </AddForm>
  );
  return (
    <>
      <SettingsHeader
        tab="Groups"
        title="Groups"
        about="A group's members hold its grants, and may use the repos whose access names it as group:name. Admins change groups."
      />
      {listed ? (
        <List empty="No groups yet." add={add}>
          {listed.groups.map((group) => (
            <li key={group.name}>
              <GroupRow group={group} mayEdit={actor.admin && group.source === "command"} />
            </li>
          ))}
        </List>
      ) : (
        <Empty title="Seeing the groups needs the users:write grant">An admin can give it to you.</Empty>
      )}
      {listed && listed.claim !== null && actor.admin && (
        <Section title="From the sign-in provider" about="A change applies at each person's next sign-in.">
          <Card className="p-4">
            <FieldForm action={saveClaim} button="Save claim">
              <TextControl name="claim" label="The claim that lists a person's groups" stored={listed.claim} />
            </FieldForm>
          </Card>
        </Section>
      )}
    </>
  );
}
