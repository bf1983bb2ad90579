import { GitPullRequest } from "lucide-react";
import type { Metadata } from "next";
import Link from "next/link";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { StableList } from "#components/list/stable-list.tsx";
import { PullRow } from "#components/pulls/row.tsx";
import { RunsHeader } from "#components/runs/header.tsx";
import { LiveRefresh } from "#components/shell/pulse.tsx";
import { buttonClass } from "#components/ui/button.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { Tabs } from "#components/ui/tabs.tsx";
import { readQuery, type SearchParams } from "#components/ui/url.ts";

export const metadata: Metadata = { title: "Pull requests" };

const TABS = [
  [undefined, "All"],
  ["open", "Open"],
  ["merged", "Merged"],
  ["closed", "Closed"],
] as const;

export default async function PullsPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const query = await readQuery(searchParams);
  const state = TABS.find(([value]) => value === query.state)?.[0];
  const skip = /^\d{1,6}$/.test(query.skip ?? "") ? Number(query.skip) : 0;
  const { pulls, next } = await call("pulls.list", { state, skip });
  return (
    <>
      <LiveRefresh />
      <RunsHeader
        title="Pull requests"
        about="What threads have proposed. Each is followed until a person merges or closes it."
      >
        <Tabs
          label="State"
          tabs={TABS.map(([value, label]) => ({
            href: value ? `/pulls?state=${value}` : "/pulls",
            label,
            current: value === state,
          }))}
        />
      </RunsHeader>
      <StableList
        key={`${state} ${skip}`}
        className="divide-y rounded-lg border bg-surface shadow-card"
        empty={
          <Empty title={state ? `No ${state} pull requests` : "No pull requests yet"} icon={<GitPullRequest />}>
            {!state && "Ask the ship agent for a change, or assign an issue to the bot."}
          </Empty>
        }
      >
        {pulls.map((pull) => (
          <PullRow key={`${pull.repo}#${pull.number}`} pull={pull} />
        ))}
      </StableList>
      {next && (
        <div className="mt-4 flex justify-center">
          <Link
            prefetch={false}
            href={`/pulls?skip=${next}${state ? `&state=${state}` : ""}`}
            className={buttonClass({ size: "small" })}
          >
            Older
          </Link>
        </div>
      )}
    </>
  );
}
