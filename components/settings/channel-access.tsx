import type { ReactNode } from "react";
import { changeChannelAccess } from "#app/(dashboard)/settings/actions.ts";
import { type Actor, hasGrant } from "#core/command.ts";
import type { ResultOf } from "#server/runtime.ts";
import { ButtonsForm } from "../form/buttons.tsx";
import { TextControl } from "../form/controls.tsx";
import { ActionForm, Submit } from "../form/form.tsx";
import { Outcome } from "../form/outcome.tsx";
import { Card } from "../ui/card.tsx";
import { Section } from "../ui/section.tsx";
import { FormFooter } from "./settings-form.tsx";

export function ChannelAccess({ access, viewer }: { access: ResultOf<"channels.access">; viewer: Actor }): ReactNode {
  const { id, name, private: isPrivate, members, inSlack } = access;
  const summary = isPrivate
    ? `It is private to ${[...members, "admins"].join(", ")}.`
    : "It is open: everyone sees its runs, in the repos that they may read.";
  const open = isPrivate && !inSlack && viewer.admin && (
    <ButtonsForm
      action={changeChannelAccess}
      values={{ channel: id, do: "open" }}
      confirm={`Show #${name} and all of its past runs to everyone?`}
    >
      <Submit>Open to everyone</Submit>
    </ButtonsForm>
  );
  return (
    <Section
      id="access"
      title="Who can see it"
      about={`${summary}${inSlack ? " Slack decides that." : ""}`}
      actions={open}
    >
      {!inSlack && hasGrant(viewer, "config:write") && (
        <Card>
          <ActionForm action={changeChannelAccess} label="Members" values={{ channel: id }}>
            <TextControl
              name="members"
              label="Members"
              stored={isPrivate ? members.join(", ") : viewer.name}
              hint="Names, with commas between them. Only they and admins can ask here, and see the channel's past and future runs."
              className="p-4"
            />
            <FormFooter>
              <div className="flex min-h-8 min-w-0 flex-1 items-center">
                <Outcome marked />
              </div>
              <Submit>{isPrivate ? "Update members" : "Make private"}</Submit>
            </FormFooter>
          </ActionForm>
        </Card>
      )}
    </Section>
  );
}
