import { Inbox } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { ApprovalCard } from "#components/approvals/approval-card.tsx";
import { approvalOutcome } from "#components/approvals/outcome.ts";
import { ItemCard } from "#components/inbox/item-card.tsx";
import { NotifyButton } from "#components/inbox/notify-button.tsx";
import { StableList } from "#components/list/stable-list.tsx";
import { LiveRefresh } from "#components/shell/pulse.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { PageHeader } from "#components/ui/page-header.tsx";
import { isWaiting } from "#core/inbox.ts";

export const metadata: Metadata = { title: "Inbox" };

export default async function InboxPage(): Promise<ReactNode> {
  const [{ approvals }, { runs }, { answered }, { items }] = await Promise.all([
    call("approvals.list", {}),
    call("runs.list", { status: "waiting", limit: 500 }),
    call("dashboard.answered", {}),
    call("inbox.show", {}),
  ]);
  // The requester of an escalated call can only deny it, so it is listed for them but not counted.
  const answerable = approvals.filter(({ canAnswer }) => canAnswer);
  return (
    <>
      <LiveRefresh on={["approvals", "inbox"]} />
      <PageHeader title="Inbox" about="Questions, plans and approvals, failed runs, and pull requests that are ready.">
        <NotifyButton />
      </PageHeader>
      <StableList
        label="What needs you"
        className="space-y-3"
        outcomes={Object.fromEntries(
          answered.map((approval) => [approval.id, approvalOutcome({ ...approval, by: approval.decidedBy })]),
        )}
        empty={
          <Empty icon={<Inbox />} title="Nothing needs you">
            Whatever does appears here as soon as it happens.
          </Empty>
        }
      >
        {answerable.map((approval) => (
          <li key={approval.id}>
            <ApprovalCard approval={approval} about={runs.find(({ id }) => id === approval.run)} />
          </li>
        ))}
        {items
          .filter(({ kind }) => !isWaiting(kind))
          .map((item) => (
            <li key={item.id}>
              <ItemCard item={item} />
            </li>
          ))}
      </StableList>
    </>
  );
}
