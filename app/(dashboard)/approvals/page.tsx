import { ShieldCheck } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { ApprovalCard } from "#components/approvals/approval-card.tsx";
import { approvalOutcome } from "#components/approvals/outcome.ts";
import { StableList } from "#components/list/stable-list.tsx";
import { LiveRefresh } from "#components/shell/pulse.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { PageHeader } from "#components/ui/page-header.tsx";

export const metadata: Metadata = { title: "Approvals" };

export default async function ApprovalsPage(): Promise<ReactNode> {
  const [{ approvals }, { runs }, { answered }] = await Promise.all([
    call("approvals.list", {}),
    call("runs.list", { status: "waiting", limit: 500 }),
    call("dashboard.answered", {}),
  ]);
  return (
    <>
      <LiveRefresh on={["approvals"]} />
      <PageHeader
        title="Approvals"
        about="Tool calls that the gate is holding for a person. One that nobody answers in time is refused."
      />
      <StableList
        label="Held calls"
        className="space-y-3"
        outcomes={Object.fromEntries(
          answered.map((approval) => [approval.id, approvalOutcome({ ...approval, by: approval.decidedBy })]),
        )}
        empty={
          <Empty icon={<ShieldCheck />} title="Nothing is waiting">
            A held call appears here as soon as it is made.
          </Empty>
        }
      >
        {approvals.map((approval) => (
          <li key={approval.id}>
            <ApprovalCard approval={approval} about={runs.find(({ id }) => id === approval.run)} />
          </li>
        ))}
      </StableList>
    </>
  );
}
