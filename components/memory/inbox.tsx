import type { ReactNode } from "react";
import { CommandButton } from "#components/form/command-button.tsx";
import { Badge } from "#components/ui/badge.tsx";
import { Section } from "#components/ui/section.tsx";
import { Time } from "#components/ui/time.tsx";
import type { InboxItem } from "#features/memory/commands/inbox.ts";
import { MemoryRow } from "./memory-row.tsx";
import { Row, Rows } from "./parts.tsx";
import type { MemoryQuery } from "./query.ts";

const KIND_LABELS = {
  create: "New group",
  continue: "Continue a conversation",
  contact: "Message from another person",
};

function Item({ item, place }: { item: InboxItem; place: MemoryQuery }): ReactNode {
  const actions = (
    <>
      <CommandButton run="inbox.reject" input={{ id: item.id }}>
        Reject
      </CommandButton>
      <CommandButton run="inbox.approve" input={{ id: item.id }} tone="primary">
        Approve
      </CommandButton>
    </>
  );
  if (item.kind === "memory") return <MemoryRow memory={item} place={place} actions={actions} />;
  const facts = (
    <>
      <Badge tone="warn">{KIND_LABELS[item.kind]}</Badge>
      <span>
        from {item.source}, <Time at={item.createdAt} />
      </span>
    </>
  );
  return <Row text={item.text} facts={facts} actions={actions} />;
}

export function Inbox({ items, place }: { items: InboxItem[]; place: MemoryQuery }): ReactNode {
  return (
    <div className="mb-9 not-has-[li]:hidden">
      <Section id="inbox" title="Inbox" about="Agents have proposed these. None takes effect until you approve it.">
        <Rows>
          {items.map((item) => (
            <Item key={item.id} item={item} place={place} />
          ))}
        </Rows>
      </Section>
    </div>
  );
}
