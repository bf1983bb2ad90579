import { ChevronDown, SquarePen, SquareTerminal } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { StatusIcon } from "../run/status.tsx";
import { LiveRefresh } from "../shell/pulse.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { ThreadSearch } from "./thread-search.tsx";

/** The chat layout: a list of the viewer's threads next to the open thread. */
export async function ChatFrame({ current, children }: { current?: string; children: ReactNode }): Promise<ReactNode> {
  const { threads } = await call("dashboard.threads", {});
  const list = (
    <nav aria-label="Threads" className="space-y-px overflow-y-auto p-2">
      <ThreadSearch className="mb-1.5" />
      {threads.map(({ id, title, status }) => (
        <Link
          key={id}
          href={`/chat/${id}`}
          prefetch={false}
          aria-current={id === current ? "page" : undefined}
          className="flex h-8 items-center gap-2 rounded-md px-2 text-muted -outline-offset-2 hover:bg-ink/4 hover:text-ink aria-[current]:bg-ink/6 aria-[current]:text-ink"
        >
          <span className="grow truncate">{title}</span>
          {status ? status !== "succeeded" && <StatusIcon status={status} labelled /> : <SquareTerminal />}
        </Link>
      ))}
      {threads.length > 0 && (
        <Link
          href="/threads"
          prefetch={false}
          className="flex h-8 items-center px-2 text-muted text-xs -outline-offset-2 hover:text-ink"
        >
          All threads
        </Link>
      )}
      {threads.length === 0 && <p className="px-2 py-1.5 text-muted">No threads yet</p>}
    </nav>
  );
  const newThreadButton = (
    <ButtonLink href="/chat" size="small">
      <SquarePen />
      New thread
    </ButtonLink>
  );
  return (
    <div data-bleed className="flex min-h-[calc(100dvh-3rem)] max-md:flex-col lg:min-h-dvh">
      <LiveRefresh on={["own", `thread:${current}`]} />
      <div className="w-64 shrink-0 border-r max-md:hidden">
        <div className="sticky top-0 flex max-h-[calc(100dvh-3rem)] flex-col lg:max-h-dvh">
          <div className="flex h-12 shrink-0 items-center justify-between border-b pr-2.5 pl-4">
            <h2 className="font-medium">Threads</h2>
            {newThreadButton}
          </div>
          {list}
        </div>
      </div>
      <div className="relative border-b md:hidden">
        <details key={current} className="group">
          <summary className="flex h-12 w-fit items-center gap-1.5 px-4 font-medium -outline-offset-4">
            Threads
            <ChevronDown className="text-muted group-open:rotate-180" />
          </summary>
          {list}
        </details>
        <div className="absolute top-0 right-4 flex h-12 items-center">{newThreadButton}</div>
      </div>
      <div className="mx-auto flex w-full min-w-0 max-w-208 grow flex-col px-4 sm:px-8">{children}</div>
    </div>
  );
}
