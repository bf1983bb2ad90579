import type { Metadata } from "next";
import type { ReactNode } from "react";
import { call, load } from "#app/_server/call.ts";
import { Composer } from "#components/chat/composer.tsx";
import { DeleteThread } from "#components/chat/delete-thread.tsx";
import { ChatFrame } from "#components/chat/frame.tsx";
import { ScrollToEnd } from "#components/chat/scroll-to-end.tsx";
import { ThreadHeader } from "#components/chat/thread-header.tsx";
import { TurnView } from "#components/chat/turn.tsx";
import { Viewers } from "#components/run/viewers.tsx";
import { ButtonLink } from "#components/ui/button.tsx";
import { buildUrl, readQuery, type SearchParams } from "#components/ui/url.ts";

export const metadata: Metadata = { title: "Chat" };

export default async function ThreadPage({
  params,
  searchParams,
}: {
  params: Promise<{ thread: string }>;
  searchParams: SearchParams;
}): Promise<ReactNode> {
  const [{ thread }, { before }] = await Promise.all([params, readQuery(searchParams)]);
  const [{ turns, earlier }, choices, deletable] = await Promise.all([
    load("dashboard.thread", { thread, before }),
    load("dashboard.choices", { thread }),
    call("threads.deletable", { id: thread }),
  ]);
  const newest = turns.flatMap((turn) => ("run" in turn ? [turn.run] : [])).at(-1);
  // A chat that holds only commands is no thread yet.
  const about = newest && (await load("threads.get", { id: thread }));
  const path = `/chat/${thread}`;
  return (
    <ChatFrame current={thread}>
      <ThreadHeader thread={about}>
        {deletable.allowed && <DeleteThread id={thread} live={newest?.endedAt === null} />}
      </ThreadHeader>
      {earlier && (
        <ButtonLink href={buildUrl(path, { before: earlier })} size="small" className="mx-auto mt-6">
          Earlier turns
        </ButtonLink>
      )}
      <h2 className="sr-only">Turns</h2>
      <ol aria-label="Turns" className="grow space-y-8 py-8">
        {turns.map((turn) => (
          <TurnView key={turn.id} turn={turn} />
        ))}
      </ol>
      <div className="sticky bottom-0 z-10 -mx-2 bg-linear-to-t from-80% from-page px-2 pb-4">
        {before ? (
          <ButtonLink href={path} className="w-full">
            Go to the latest turn
          </ButtonLink>
        ) : (
          <Composer key={thread} choices={choices} thread={thread} last={newest} />
        )}
        {newest && !before && <Viewers run={newest} />}
      </div>
      <ScrollToEnd key={`${turns.at(-1)?.id}`} />
    </ChatFrame>
  );
}
