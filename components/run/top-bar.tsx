import { ChevronRight, Download, MessageSquare, Repeat2 } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { runAgain } from "#app/(dashboard)/actions.ts";
import { HARNESSES } from "#core/constants.ts";
import { ButtonsForm } from "../form/buttons.tsx";
import { Button, ButtonLink, buttonClass } from "../ui/button.tsx";
import type { Overview } from "./facts-bar.tsx";
import { StopButtons } from "./stop-buttons.tsx";

export function TopBar({ run, canControl, stopping, whyNotAgain, delegates }: Overview): ReactNode {
  const harness = HARNESSES.find((name) => name !== run.harness) ?? run.harness;
  return (
    <div className="sticky top-0 z-20 flex min-h-12 items-center gap-1.5 border-b bg-page px-4 py-1 sm:px-8 xl:pr-5">
      <nav aria-label="Breadcrumb" className="flex min-w-12 flex-1 items-center gap-1.5">
        <Link href="/runs" prefetch={false} className="flex items-center rounded font-medium text-muted hover:text-ink">
          Runs
        </Link>
        <ChevronRight className="size-3 text-muted max-sm:hidden" />
        <span className="truncate font-mono text-xs max-sm:sr-only">{run.id}</span>
      </nav>
      <ButtonLink href={`/chat/${run.thread}`} tone="quiet" size="small">
        <MessageSquare />
        <span className="max-sm:sr-only">Thread</span>
      </ButtonLink>
      <a
        href={`/api/runs/${run.id}/record`}
        download
        title="Download the whole record"
        className={buttonClass({ tone: "quiet", size: "small" })}
      >
        <Download />
        <span className="max-sm:sr-only">Record</span>
      </a>
      {run.endedAt ? (
        !delegates && (
          <ButtonsForm action={runAgain} once values={{ id: run.id, harness }} className="justify-end">
            <Button
              size="small"
              disabled={Boolean(whyNotAgain)}
              title={whyNotAgain ?? "Make the same request in a new thread"}
            >
              <Repeat2 />
              {`Run again on ${harness}`}
            </Button>
          </ButtonsForm>
        )
      ) : (
        <StopButtons id={run.id} canControl={canControl} stopping={stopping} />
      )}
    </div>
  );
}
