import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { type Actor, hasGrant } from "#core/command.ts";
import { GRANTS, type Grant } from "#core/constants.ts";
import type { ResultOf } from "#server/runtime.ts";
import { Checkbox, SelectControl, TextControl } from "../form/controls.tsx";
import { ActionForm, Submit } from "../form/form.tsx";
import { FormDetails, Outcome, Secret } from "../form/outcome.tsx";
import type { FormAction } from "../form/state.ts";
import { RowActions } from "../list/row-actions.tsx";
import { Avatar } from "../ui/avatar.tsx";
import { Badge } from "../ui/badge.tsx";
import { Section } from "../ui/section.tsx";
import { ErasePerson } from "./erase-person.tsx";
import { AddForm, List, ROW } from "./list.tsx";

type Person = ResultOf<"users.list">["users"][number];

const MEANINGS: Record<Grant | "admin", string> = {
  "config:write": "Change channels and the deployment",
  "runs:write": "Steer, stop and approve for others",
  "repos:write": "Add and remove repos",
  "memory:write": "Propose to and delete from others' memory",
  "users:write": "Add people, and pass on grants held",
  "gate:bypass": "Use bypass mode",
  "metrics:read": "Read the metrics",
  admin: "Hold every grant, and see every run",
};

interface PeopleProps {
  users: Person[];
  /** The names of the forges on which an account can be linked. */
  forges: string[];
  viewer: Actor;
  add: FormAction;
  change: FormAction;
}

function PersonFields({
  person,
  viewer,
  forges,
}: { person: Person } & Pick<PeopleProps, "viewer" | "forges">): ReactNode {
  const held = [...person.grants, ...(person.admin ? ["admin"] : [])];
  const offered = ([...GRANTS, "admin"] as const).filter((grant) =>
    grant === "admin" ? viewer.admin : hasGrant(viewer, grant),
  );
  return (
    <div className="grid gap-4 border-t bg-sunken/50 p-4">
      <div className="grid gap-3 sm:grid-cols-2 lg:grid-cols-3">
        {offered.map((grant) => (
          // biome-ignore lint/a11y/noLabelWithoutControl: the checkbox is one
          <label key={grant} className="flex items-start gap-2 *:[input]:mt-0.75">
            {held.includes(grant) && <input type="hidden" name="held" value={grant} />}
            <Checkbox name="grant" value={grant} stored={held.includes(grant)} />
            <span>
              <span className="block font-medium">{grant}</span>
              <span className="text-muted text-xs">{MEANINGS[grant]}</span>
            </span>
          </label>
        ))}
      </div>
      {viewer.admin && (
        <div className="grid gap-3 sm:grid-cols-2 lg:grid-cols-3">
          <SelectControl name="forge" label="Forge" options={forges} stored={forges[0]} />
          <TextControl name="login" label="Link a login on that forge" />
          <TextControl name="email" label="Link a sign-in address" />
        </div>
      )}
      <Secret />
      <div className="flex flex-wrap items-center gap-2">
        <Submit tone="primary">Save</Submit>
        {viewer.admin && !person.disabled && (
          <Submit name="do" value="login">
            New sign-in link
          </Submit>
        )}
        {viewer.admin &&
          [...Map.groupBy(person.accounts, (account) => account.split(" ")[0] ?? "")].map(([kind, accounts]) => (
            <Submit
              key={kind}
              name="unlink"
              value={kind}
              data-confirm={`Unlink ${accounts.join(" and ")} from ${person.name}?`}
            >
              {`Unlink ${kind}`}
            </Submit>
          ))}
        {!person.admitted && (
          <Submit name="do" value="admit" title="Let them use the team's repos, and not only their Slack channel's">
            Admit
          </Submit>
        )}
        {person.id !== viewer.id && (
          <Submit
            name="do"
            value={person.disabled ? "enable" : "disable"}
            tone={person.disabled ? "plain" : "danger"}
            data-confirm={
              person.disabled
                ? undefined
                : `Disable ${person.name}? Their runs stop, and their tokens are revoked for good.`
            }
          >
            {person.disabled ? "Enable" : "Disable"}
          </Submit>
        )}
        <Outcome marked />
      </div>
    </div>
  );
}

export function People({ users, forges, viewer, add, change }: PeopleProps): ReactNode {
  const form = (
    <AddForm action={add} label="Add person">
      <TextControl name="name" label="New person's name" hideLabel placeholder="Name" className="flex-1" />
    </AddForm>
  );
  return (
    <Section
      id="people"
      title="People"
      about="A member starts runs, controls their own, and sets their own scope. Grants add to that."
    >
      <List empty="Nobody yet." add={form}>
        {users.map((person) => (
          <li key={person.id} className="has-data-outcome:pointer-events-none has-data-outcome:opacity-60">
            <ActionForm action={change} label={`Change ${person.name}`} values={{ person: person.name }}>
              <FormDetails className="group">
                <summary className={`${ROW} cursor-pointer list-none -outline-offset-2 hover:bg-ink/3`}>
                  <Avatar name={person.name} />
                  <span className="wrap-anywhere font-medium">{person.name}</span>
                  <span className="wrap-anywhere min-w-0 grow text-muted text-xs">{person.accounts.join(" · ")}</span>
                  {!person.admitted && <Badge tone="warn">not admitted</Badge>}
                  {person.disabled && (
                    <RowActions>
                      <Badge tone="warn">disabled</Badge>
                    </RowActions>
                  )}
                  {(person.admin ? ["admin"] : person.grants).map((grant) => (
                    <Badge key={grant}>{grant}</Badge>
                  ))}
                  {person.groups.map((group) => (
                    <Badge key={group}>{`group:${group}`}</Badge>
                  ))}
                  <ChevronRight className="text-muted transition-transform group-open:rotate-90" />
                </summary>
                <PersonFields person={person} viewer={viewer} forges={forges} />
              </FormDetails>
            </ActionForm>
            {viewer.admin && person.disabled && <ErasePerson name={person.name} />}
          </li>
        ))}
      </List>
    </Section>
  );
}
