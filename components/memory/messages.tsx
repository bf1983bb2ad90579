import { MessagesSquare } from "lucide-react";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { Badge } from "#components/ui/badge.tsx";
import { Button } from "#components/ui/button.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { Select, Textarea } from "#components/ui/input.tsx";
import { Time } from "#components/ui/time.tsx";
import { Composer, Row, Rows } from "./parts.tsx";

const TONES = { held: "warn", waiting: "live", delivered: "good", rejected: "bad" } as const;

export async function Messages(): Promise<ReactNode> {
  const [{ messages }, { clients }] = await Promise.all([call("messages.list", {}), call("clients.list", {})]);
  return (
    <>
      <Composer command="messages.send">
        <Textarea name="body" aria-label="Message" required rows={2} placeholder="A message for one of your agents" />
        <Select name="to" aria-label="To" className="max-w-full">
          <option value="runs">Your live or next run</option>
          {clients.flatMap(({ id, name, grants }) => (grants.length > 0 ? <option key={id}>{name}</option> : []))}
        </Select>
        <Button tone="primary" className="ml-auto">
          Send
        </Button>
      </Composer>
      {messages.length > 0 ? (
        <Rows>
          {messages.map(({ id, body, from, createdAt, receipts }) => (
            <Row
              key={id}
              text={body}
              facts={
                <>
                  <span>
                    from {from}, <Time at={createdAt} />
                  </span>
                  {receipts.map(({ to, status }) => (
                    <span key={to} className="flex items-center gap-1.5">
                      to {to} <Badge tone={TONES[status]}>{status}</Badge>
                    </span>
                  ))}
                </>
              }
            />
          ))}
        </Rows>
      ) : (
        <Empty title="No messages" icon={<MessagesSquare />}>
          What your runs and your own OpenCode say to each other shows here, with receipts.
        </Empty>
      )}
    </>
  );
}
