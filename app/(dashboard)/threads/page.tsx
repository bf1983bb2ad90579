import { SearchX, SquareTerminal } from "lucide-react";
import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { ThreadSearch } from "#components/chat/thread-search.tsx";
import { StatusIcon } from "#components/run/status.tsx";
import { ButtonLink } from "#components/ui/button.tsx";
import { Card } from "#components/ui/card.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { PageHeader } from "#components/ui/page-header.tsx";
import { Time } from "#components/ui/time.tsx";
import { buildUrl, readQuery, type SearchParams } from "#components/ui/url.ts";

export const metadata: Metadata = { title: "Threads" };

export default async function ThreadsPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const { q, before } = await readQuery(searchParams);
  const { threads, next } = await call("dashboard.threads", { text: q, before, all: true });
  return (
    <div className="mx-auto max-w-3xl">
      <PageHeader title="Threads" about="Those that you wrote in, and those that are shared with you." />
      <ThreadSearch text={q} className="mb-3 sm:w-72" />
      {threads.length === 0 ? (
        <Empty icon={<SearchX />} title={q ? "No thread matches" : "No threads"}>
          Runs that a schedule or a trigger started are under Runs.
        </Empty>
      ) : (
        <Card className="overflow-clip">
          <ul aria-label="Threads" className="divide-y">
            {threads.map(({ id, title, status, at }) => (
              <li key={id}>
                <Link
                  href={`/chat/${id}`}
                  prefetch={false}
                  className="flex min-h-11 items-center gap-3 px-3.5 -outline-offset-2 hover:bg-sunken"
                >
                  {status ? <StatusIcon status={status} labelled /> : <SquareTerminal className="text-muted" />}
                  <span className="grow truncate font-medium">{title}</span>
                  <Time at={at} className="shrink-0 text-muted" />
                </Link>
              </li>
            ))}
          </ul>
        </Card>
      )}
      <nav aria-label="Pages" className="mt-3 flex justify-end gap-1.5 empty:hidden">
        {before && (
          <ButtonLink href={buildUrl("/threads", { q })} size="small">
            Newest
          </ButtonLink>
        )}
        {next && (
          <ButtonLink href={buildUrl("/threads", { q, before: next })} size="small">
            Older
          </ButtonLink>
        )}
      </nav>
    </div>
  );
}
