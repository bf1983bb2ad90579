import Link from "next/link";
import type { ReactNode } from "react";
import { INBOX_LABELS } from "#core/inbox.ts";
import type { InboxItem } from "#features/inbox/items.ts";
import { CommandButton } from "../form/command-button.tsx";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { Time } from "../ui/time.tsx";

/** An inbox item that no run is waiting for, and that can therefore be dismissed. */
export function ItemCard({ item: { id, kind, title, text, href, at } }: { item: InboxItem }): ReactNode {
  return (
    <Card className="flex items-start gap-3 px-3 py-2.5">
      <div className="min-w-0 grow">
        <div className="flex min-h-7 flex-wrap items-center gap-x-2">
          <Badge tone={kind === "failed" ? "bad" : "good"}>{INBOX_LABELS[kind]}</Badge>
          <Link href={href} prefetch={false} className="max-w-full truncate rounded font-medium hover:underline">
            {title}
          </Link>
          <span className="text-muted text-xs">
            <Time at={at} />
          </span>
        </div>
        <p className="wrap-anywhere text-muted">{text}</p>
      </div>
      <CommandButton run="inbox.dismiss" input={{ id }}>
        Dismiss
      </CommandButton>
    </Card>
  );
}
