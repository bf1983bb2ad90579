import { Download } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { Clients } from "#components/memory/clients.tsx";
import { Handoffs } from "#components/memory/handoffs.tsx";
import { Inbox } from "#components/memory/inbox.tsx";
import { Memories } from "#components/memory/memories.tsx";
import { Messages } from "#components/memory/messages.tsx";
import { buttonClass } from "#components/ui/button.tsx";
import { PageHeader } from "#components/ui/page-header.tsx";
import { Tabs } from "#components/ui/tabs.tsx";
import { readQuery, type SearchParams } from "#components/ui/url.ts";

export const metadata: Metadata = { title: "Memory" };

const MEMORIES = { id: "memories", label: "Memories", View: Memories };
const VIEWS = [
  MEMORIES,
  { id: "handoffs", label: "Hand-offs", View: Handoffs },
  { id: "messages", label: "Messages", View: Messages },
  { id: "clients", label: "Clients", View: Clients },
];

export default async function MemoryPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const [{ view, q, before, edit }, { items }] = await Promise.all([readQuery(searchParams), call("inbox.list", {})]);
  const place = { view, q, before, edit };
  const current = VIEWS.find(({ id }) => id === view) ?? MEMORIES;
  const tabs = VIEWS.map(({ id, label }) => ({ href: `/memory?view=${id}`, label, current: id === current.id }));
  return (
    <>
      <PageHeader title="Memory" about="What your agents know about you. Only you see it.">
        <a href="/memory/export" download className={buttonClass({ size: "small" })}>
          <Download /> Export
        </a>
      </PageHeader>
      <Inbox items={items} place={place} />
      <Tabs label="Views of your memory" tabs={tabs} className="mb-4" />
      <current.View place={place} />
    </>
  );
}
