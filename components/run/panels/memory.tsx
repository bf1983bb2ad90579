import { Brain } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { CATEGORY_LABELS } from "#components/memory/parts.tsx";
import { Badge } from "#components/ui/badge.tsx";
import { Card } from "#components/ui/card.tsx";
import type { RunView } from "#engine/runs/view.ts";

/** Lists the viewer's memories that the run used. Only the run's requester sees any. */
export async function MemoryPanel({ run }: { run: RunView }): Promise<ReactNode> {
  const { memories, handoff } = await call("memory.used", { run: run.id });
  const rows = [
    ...(handoff ? [{ id: "handoff", label: "Hand-off", text: handoff.title, ambient: true }] : []),
    ...memories.map((memory) => ({ ...memory, label: CATEGORY_LABELS[memory.category] })),
  ];
  if (rows.length === 0) return null;
  return (
    <Card role="region" aria-label="Memories used">
      <div className="flex flex-wrap items-center gap-x-2 border-b px-3.5 py-2">
        <Brain className="text-muted" />
        <h2 className="font-medium">Memories used</h2>
        <span className="grow text-muted text-xs">Only you see these</span>
        <Link href="/memory" prefetch={false} className="link text-xs">
          Manage
        </Link>
      </div>
      <ul className="grid gap-2 px-3.5 py-2.5">
        {rows.map(({ id, label, text, ambient }) => (
          <li key={id} className="flex items-start gap-2">
            <Badge>{label}</Badge>
            <span dir="auto" className="wrap-anywhere min-w-0 grow">
              {text}
            </span>
            <span className="shrink-0 text-muted text-xs leading-5">{ambient ? "at the start" : "recalled"}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
