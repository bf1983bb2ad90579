import { Megaphone } from "lucide-react";
import { type ReactNode, use } from "react";
import type { RunEvent } from "#core/events.ts";
import { Avatar } from "../../ui/avatar.tsx";
import { Badge } from "../../ui/badge.tsx";
import { Attachments } from "../attachments.tsx";
import { StepsContext } from "./context.ts";
import { Row } from "./row.tsx";
import { Folded } from "./step.tsx";

export function MessageRow({ event, queued }: { event: RunEvent<"message">; queued: boolean }): ReactNode {
  const { run, ended } = use(StepsContext);
  const { seq, author, text, attachments } = event;
  if (!author) {
    return (
      <Row seq={seq} icon={<Megaphone />}>
        <Folded label={queued ? "Switchboard will tell the model" : "Switchboard told the model"}>{text}</Folded>
      </Row>
    );
  }
  return (
    <Row seq={seq} icon={<Avatar name={author} />}>
      <div
        className={`rounded-lg border px-3 py-2 ${queued ? "border-edge border-dashed" : "border-transparent bg-ink/5"}`}
      >
        <p className="flex items-center gap-2 font-medium text-muted text-xs/5">
          {author}
          {queued && <Badge>{ended ? "not delivered" : "queued for the next turn"}</Badge>}
        </p>
        <p className="wrap-anywhere whitespace-pre-wrap text-base">{text}</p>
        <Attachments run={run} images={attachments} />
      </div>
    </Row>
  );
}
