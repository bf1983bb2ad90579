import { MessagesSquare } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { runCommand } from "#app/(dashboard)/actions.ts";
import { AreaControl, SelectControl } from "#components/form/controls.tsx";
import { Submit } from "#components/form/form.tsx";
import { Badge } from "#components/ui/badge.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { Time } from "#components/ui/time.tsx";
import { Composer, Row, Rows } from "./parts.tsx";

const TONES = { held: "warn", waiting: "live", delivered: "good", rejected: "bad" } as const;

function Recipient({ to }: { to: string }): ReactNode {
  const thread = /^thread:(.+)/.exec(to)?.[1];
  if (!thread) return to;
  return (
    <Link href={`/chat/${encodeURIComponent(thread)}`} prefetch={false} className="link">
      a thread
    </Link>
  );
}

export async function Messages(): Promise<ReactNode> {
  const [{ messages }, { clients }] = await Promise.all([call("messages.list", {}), call("clients.list", {})]);
  const readers = clients.filter(({ grants }) => grants.length > 0).map(({ name }) => [name, name]);
  return (
    <>
      <Composer once action={runCommand} values={{ command: "messages.send" }}>
        <AreaControl
          name="body"
          label="Message"
          hideLabel
          required
          placeholder="A message for one of your agents"
          className="w-full"
        />
        <SelectControl
          name="to"
          label="To"
          hideLabel
          options={{ runs: "Your live or next run", ...Object.fromEntries(readers) }}
          stored="runs"
        />
        <Submit tone="primary" className="ml-auto">
          Send
        </Submit>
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
                      to <Recipient to={to} /> <Badge tone={TONES[status]}>{status}</Badge>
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
