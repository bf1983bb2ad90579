import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { changeRepoAccess } from "#app/(dashboard)/settings/deployment/repo-actions.ts";
import type { ResultOf } from "#server/runtime.ts";
import { TextControl } from "../form/controls.tsx";
import { ActionForm, Submit } from "../form/form.tsx";
import { FormDetails, Outcome } from "../form/outcome.tsx";

type Repo = ResultOf<"repos.list">["repos"][number];

function summaryOf({ access }: Repo): string {
  if (!access) return "No access lists";
  const listed = (people: string[] = []): string => [...people, "admins"].join(", ");
  return `Read: ${listed([...(access.read ?? []), ...(access.write ?? [])])} · Write: ${listed(access.write)}${access.forge ? " · Also as on the forge" : ""}`;
}

/** Lets admins see and edit who may use a repo. The lists of a repo defined in config.yaml are read-only here. */
export function RepoAccess({ repo }: { repo: Repo }): ReactNode {
  const { name, access, source } = repo;
  if (source === "config")
    return access && <p className="wrap-anywhere w-full text-muted text-xs">{summaryOf(repo)}</p>;
  return (
    <ActionForm action={changeRepoAccess} label={`Access to ${name}`} values={{ repo: name }} className="w-full">
      <FormDetails className="group">
        <summary className="flex cursor-pointer list-none items-center gap-1 text-muted text-xs hover:text-ink">
          <ChevronRight className="transition-transform group-open:rotate-90" />
          <span className="wrap-anywhere">{summaryOf(repo)}</span>
        </summary>
        <div className="grid gap-3 py-3 sm:grid-cols-2">
          <TextControl
            name="read"
            label="May read"
            stored={access?.read?.join(", ")}
            placeholder="alice, group:finance"
            hint="They see the repo and its runs, and may use agents that only read."
          />
          <TextControl
            name="write"
            label="May write"
            stored={access?.write?.join(", ")}
            hint="They may also use agents that push. Admins always may."
          />
          <div className="flex flex-wrap items-center gap-2 sm:col-span-2">
            <Submit tone="primary">Save access</Submit>
            {access && (
              <Submit name="do" value="open">
                Open to everyone admitted
              </Submit>
            )}
            <Outcome marked />
          </div>
        </div>
      </FormDetails>
    </ActionForm>
  );
}
