import { Activity, Plus, SearchX } from "lucide-react";
import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { tryCommand } from "#app/_server/try-command.ts";
import { FILTERS, Filters } from "#components/runs/filters.tsx";
import { RunsHeader } from "#components/runs/header.tsx";
import { RunList } from "#components/runs/run-list.tsx";
import { LiveRefresh } from "#components/shell/pulse.tsx";
import { ButtonLink } from "#components/ui/button.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { Notice } from "#components/ui/notice.tsx";
import { buildUrl, readQuery, type SearchParams } from "#components/ui/url.ts";

export const metadata: Metadata = { title: "Runs" };

export default async function RunsPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const { cursor, ...query } = await readQuery(searchParams);
  const filters = Object.fromEntries(FILTERS.flatMap((name) => (query[name] ? [[name, query[name]]] : [])));
  const [listed, choices] = await Promise.all([
    tryCommand("runs.list", { ...filters, cursor }),
    call("dashboard.filters", {}),
  ]);
  const { runs, next } = listed.ok ? listed.result : { runs: [], next: undefined };
  return (
    <>
      <LiveRefresh />
      <RunsHeader title="Runs" about="Every request that you can see, newest first.">
        <ButtonLink href="/chat" tone="primary" size="small">
          <Plus />
          New request
        </ButtonLink>
      </RunsHeader>
      <Filters given={filters} choices={choices} />
      {!listed.ok ? (
        <Notice tone="bad">{listed.message}</Notice>
      ) : runs.length > 0 ? (
        <RunList runs={runs} />
      ) : cursor || Object.keys(filters).length > 0 ? (
        <Empty icon={<SearchX />} title="No runs match">
          Try fewer filters.
        </Empty>
      ) : (
        <Empty icon={<Activity />} title="No runs yet">
          Ask for something in the chat, or{" "}
          <Link href="/start" className="link">
            see what is set up
          </Link>
          .
        </Empty>
      )}
      <nav aria-label="Pages" className="mt-3 flex justify-end gap-1.5 empty:hidden">
        {cursor && (
          <ButtonLink href={buildUrl("/runs", filters)} size="small">
            Newest
          </ButtonLink>
        )}
        {next && (
          <ButtonLink href={buildUrl("/runs", { ...filters, cursor: next })} size="small">
            Older
          </ButtonLink>
        )}
      </nav>
    </>
  );
}
