import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { removeGroup, saveGroup } from "#app/(dashboard)/settings/groups/actions.ts";
import { GRANTS } from "#core/constants.ts";
import type { ResultOf } from "#server/runtime.ts";
import { ButtonsForm } from "../form/buttons.tsx";
import { AreaControl, Checkbox } from "../form/controls.tsx";
import { ActionForm, Submit } from "../form/form.tsx";
import { Outcome } from "../form/outcome.tsx";
import { RowActions } from "../list/row-actions.tsx";
import { Badge } from "../ui/badge.tsx";
import { ROW } from "./list.tsx";

type Group = ResultOf<"groups.list">["groups"][number];

function Summary({ group: { name, people, grants, claims, source } }: { group: Group }): ReactNode {
  return (
    <>
      <span className="wrap-anywhere font-medium sm:w-32">{name}</span>
      <span className="wrap-anywhere min-w-32 flex-1 text-muted text-xs">
        {people.join(", ") || "Nobody yet"}
        {claims.length > 0 && ` · from the provider's ${claims.join(", ")}`}
      </span>
      {grants.map((grant) => (
        <Badge key={grant}>{grant}</Badge>
      ))}
      {source === "config" && <span className="text-muted text-xs">config.yaml</span>}
    </>
  );
}

function GroupForm({ group }: { group: Group }): ReactNode {
  const seen = {
    members: group.members.join(", "),
    claims: group.claims.join("\n"),
    grants: GRANTS.filter((grant) => group.grants.includes(grant)).join("\n"),
  };
  return (
    <ActionForm
      action={saveGroup}
      label={`Change ${group.name}`}
      values={{ group: group.name, seen: JSON.stringify(seen) }}
      className="grid gap-4 sm:grid-cols-2"
    >
      <AreaControl name="members" label="Members" stored={seen.members} hint="Names, with commas between them." />
      <AreaControl
        name="claims"
        label="The sign-in provider's groups"
        stored={seen.claims}
        hint="One on each line. Their people join at their next sign-in."
      />
      <fieldset className="flex flex-wrap gap-x-5 gap-y-2 sm:col-span-2">
        <legend className="mb-1.5 font-medium">Grants</legend>
        {GRANTS.map((grant) => (
          // biome-ignore lint/a11y/noLabelWithoutControl: the checkbox is one
          <label key={grant} className="flex items-center gap-1.5">
            <Checkbox name="grants" value={grant} stored={group.grants.includes(grant)} />
            {grant}
          </label>
        ))}
      </fieldset>
      <div className="flex flex-wrap items-center gap-2 sm:col-span-2">
        <Submit tone="primary">Save</Submit>
        <Outcome marked />
      </div>
    </ActionForm>
  );
}

export function GroupRow({ group, mayEdit }: { group: Group; mayEdit: boolean }): ReactNode {
  if (!mayEdit)
    return (
      <div className={ROW}>
        <Summary group={group} />
      </div>
    );
  return (
    <details className="group">
      <summary className={`${ROW} cursor-pointer list-none -outline-offset-2 hover:bg-ink/3`}>
        <Summary group={group} />
        <ChevronRight className="text-muted transition-transform group-open:rotate-90" />
      </summary>
      <div className="grid gap-2 border-t bg-sunken/50 p-4">
        <GroupForm group={group} />
        <RowActions>
          <ButtonsForm
            action={removeGroup}
            values={{ group: group.name }}
            confirm={`Remove the group ${group.name}?`}
            outcome={{ text: "Removed" }}
            className="justify-end"
          >
            <Submit tone="danger" size="small">
              Remove
            </Submit>
          </ButtonsForm>
        </RowActions>
      </div>
    </details>
  );
}
