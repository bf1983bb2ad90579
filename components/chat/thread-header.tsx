import { Users } from "lucide-react";
import type { ReactNode } from "react";
import { runCommand } from "#app/(dashboard)/actions.ts";
import type { ThreadView } from "#features/threads/members.ts";
import { CommandButton } from "../form/command-button.tsx";
import { TextControl } from "../form/controls.tsx";
import { ActionForm, Submit } from "../form/form.tsx";
import { Outcome } from "../form/outcome.tsx";
import { Avatar } from "../ui/avatar.tsx";
import { buttonClass } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Dropdown } from "../ui/dropdown.tsx";

const ROW = "flex flex-wrap items-start gap-2 *:[button]:mt-6.5";

function People({ thread: { id, owner, sharedWith, startedBy } }: { thread: ThreadView }): ReactNode {
  return (
    <ul aria-label="People" className="space-y-1">
      {[owner, ...sharedWith].map((person) => (
        <li key={person} className="flex min-h-7 items-center gap-2">
          <Avatar name={person} />
          <span className="truncate">{person}</span>
          <span className="grow text-muted text-xs">{person === owner && "Owner"}</span>
          {person !== startedBy && (
            <CommandButton run="threads.unshare" input={{ id, person }} tone="quiet" aria-label={`Remove ${person}`}>
              Remove
            </CommandButton>
          )}
        </li>
      ))}
    </ul>
  );
}

interface PersonFormProps {
  id: string;
  command: "threads.share" | "threads.hand";
  label: string;
  hint: string;
  button: string;
}

function PersonForm({ id, command, label, hint, button }: PersonFormProps): ReactNode {
  return (
    <ActionForm action={runCommand} values={{ command, id }} className={ROW}>
      <TextControl name="person" label={label} required placeholder="User name" hint={hint} className="w-0 grow" />
      <Submit>{button}</Submit>
      <Outcome marked className="basis-full text-xs" />
    </ActionForm>
  );
}

function Manage({ thread }: { thread: ThreadView }): ReactNode {
  const { id, title } = thread;
  return (
    <Dropdown className="group">
      <summary className={buttonClass({ size: "small", className: "group-open:bg-sunken" })}>
        <Users />
        <span className="max-sm:sr-only">Share or rename</span>
      </summary>
      <Card className="absolute top-full right-0 z-20 mt-1.5 w-full max-w-104 space-y-4 border-edge! p-4 shadow-float!">
        <ActionForm action={runCommand} values={{ command: "threads.rename", id }} className={ROW}>
          <TextControl name="title" label="Title" stored={title} required className="w-0 grow" />
          <Submit>Rename</Submit>
          <Outcome marked className="basis-full text-xs" />
        </ActionForm>
        <PersonForm
          id={id}
          command="threads.share"
          label="Teammate"
          hint="They see the whole thread, and can steer it."
          button="Share"
        />
        <PersonForm
          id={id}
          command="threads.hand"
          label="New owner"
          hint="They are also told when it needs someone."
          button="Hand over"
        />
        <People thread={thread} />
      </Card>
    </Dropdown>
  );
}

/** A thread's title and people. `children` are more buttons. */
export function ThreadHeader({ thread, children }: { thread?: ThreadView; children: ReactNode }): ReactNode {
  const facts = thread && [
    `${thread.owner}'s thread`,
    thread.sharedWith.length > 0 && `shared with ${thread.sharedWith.join(", ")}`,
    thread.isInSlack && "also shown in Slack",
  ];
  return (
    <header className="relative flex min-h-12 items-center justify-end gap-1.5 border-b py-1">
      <div className="w-0 grow">
        <h1 dir="auto" className="truncate font-semibold text-base/5">
          {thread?.title ?? "Commands"}
        </h1>
        {facts && <p className="wrap-anywhere text-muted text-xs">{facts.filter(Boolean).join(" · ")}</p>}
      </div>
      {thread?.mayManage && <Manage thread={thread} />}
      {children}
    </header>
  );
}
