import { Forward } from "lucide-react";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { runCommand } from "#app/(dashboard)/actions.ts";
import { CommandButton } from "#components/form/command-button.tsx";
import { AreaControl, SelectControl, TextControl } from "#components/form/controls.tsx";
import { Submit } from "#components/form/form.tsx";
import { Badge } from "#components/ui/badge.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { Time } from "#components/ui/time.tsx";
import type { HandoffView } from "#features/memory/commands/handoff.ts";
import { Source } from "./memory-row.tsx";
import { Composer, FoldLabel, identityLabel, Row, Rows } from "./parts.tsx";

const TONES = { waiting: "live", claimed: "good", expired: "neutral" } as const;

function Handoff({ id, title, text, status, repo, claimedBy, expiresAt }: HandoffView): ReactNode {
  const facts = (
    <>
      <Badge tone={TONES[status]}>{status}</Badge>
      <span className={repo ? "font-mono" : ""}>{repo ? identityLabel(repo) : "any project"}</span>
      {claimedBy ? (
        <span>
          by <Source name={claimedBy} />
        </span>
      ) : (
        <span>
          {status === "waiting" && "expires "}
          <Time at={expiresAt} />
        </span>
      )}
    </>
  );
  const remove = (
    <CommandButton
      run="handoff.delete"
      input={{ id }}
      tone="quiet"
      confirm={status === "waiting" ? "Delete this hand-off before it is claimed?" : undefined}
    >
      Delete
    </CommandButton>
  );
  return (
    <Row text={title} facts={facts} actions={remove}>
      {text && (
        <details>
          <FoldLabel>Snapshot</FoldLabel>
          <pre className="wrap-anywhere whitespace-pre-wrap rounded-md bg-sunken p-3 font-mono text-xs">{text}</pre>
        </details>
      )}
    </Row>
  );
}

export async function Handoffs(): Promise<ReactNode> {
  const { handoffs } = await call("handoff.list", {});
  return (
    <>
      <Composer action={runCommand} values={{ command: "handoff.create" }}>
        <AreaControl
          name="text"
          label="Snapshot"
          hideLabel
          required
          placeholder="Where the work stands, and what is next"
          className="w-full"
        />
        <TextControl name="title" label="Title" hideLabel placeholder="Title" className="grow basis-32" />
        <TextControl name="repo" label="Repo" hideLabel placeholder="Any project" className="grow basis-32" />
        <SelectControl
          name="expires"
          label="Expires"
          hideLabel
          stored="24h"
          options={{ "1h": "For an hour", "24h": "For a day", "7d": "For a week" }}
        />
        <Submit tone="primary" className="ml-auto">
          Hand off
        </Submit>
      </Composer>
      <Rows
        empty={
          <Empty title="No hand-offs" icon={<Forward />}>
            A hand-off shows once, at the start of your next matching conversation, here or in your own OpenCode.
          </Empty>
        }
      >
        {handoffs.map((handoff) => (
          <Handoff key={handoff.id} {...handoff} />
        ))}
      </Rows>
    </>
  );
}
