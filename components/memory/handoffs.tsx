import { Forward } from "lucide-react";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { Badge } from "#components/ui/badge.tsx";
import { Button } from "#components/ui/button.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { Input, Select, Textarea } from "#components/ui/input.tsx";
import { Time } from "#components/ui/time.tsx";
import type { HandoffView } from "#memory/commands/handoff.ts";
import { Source } from "./memory-row.tsx";
import { Composer, Fold, Row, RowAction, Rows, repoLabel } from "./parts.tsx";

const TONES = { waiting: "live", claimed: "good", expired: "neutral" } as const;

function Handoff({ id, title, text, status, repo, claimedBy, expiresAt }: HandoffView): ReactNode {
  const facts = (
    <>
      <Badge tone={TONES[status]}>{status}</Badge>
      <span className={repo ? "font-mono" : ""}>{repo ? repoLabel(repo) : "any project"}</span>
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
    <RowAction
      command="handoff.delete"
      id={id}
      tone="quiet"
      question={text ? "Delete this hand-off before it is claimed?" : undefined}
    >
      Delete
    </RowAction>
  );
  return (
    <Row text={title} facts={facts} actions={remove}>
      {text && (
        <Fold label="Snapshot">
          <pre className="wrap-anywhere whitespace-pre-wrap rounded-md bg-sunken p-3 font-mono text-xs">{text}</pre>
        </Fold>
      )}
    </Row>
  );
}

export async function Handoffs(): Promise<ReactNode> {
  const { handoffs } = await call("handoff.list", {});
  return (
    <>
      <Composer command="handoff.create">
        <Textarea
          name="text"
          aria-label="Snapshot"
          required
          rows={3}
          placeholder="Where the work stands, and what is next"
        />
        <Input name="title" aria-label="Title" placeholder="Title" maxLength={100} className="grow basis-32" />
        <Input name="repo" aria-label="Repo" placeholder="Any project" className="grow basis-32" />
        <Select name="expires" aria-label="Expires" defaultValue="24h">
          <option value="1h">For an hour</option>
          <option value="24h">For a day</option>
          <option value="7d">For a week</option>
        </Select>
        <Button tone="primary" className="ml-auto">
          Hand off
        </Button>
      </Composer>
      {handoffs.length > 0 ? (
        <Rows>
          {handoffs.map((handoff) => (
            <Handoff key={handoff.id} {...handoff} />
          ))}
        </Rows>
      ) : (
        <Empty title="No hand-offs" icon={<Forward />}>
          A hand-off shows once, at the start of your next matching conversation, here or in your own OpenCode.
        </Empty>
      )}
    </>
  );
}
