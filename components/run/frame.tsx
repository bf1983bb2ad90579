import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { LiveRefresh } from "../shell/pulse.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { Attachments } from "./attachments.tsx";
import { Plain } from "./calls/views.tsx";
import { FactsBar, type Overview } from "./facts-bar.tsx";
import { JumpToEnd } from "./jump-to-end.tsx";
import { MemoryPanel } from "./panels/memory.tsx";
import { WorkflowPanel } from "./panels/workflow.tsx";
import { Checklist } from "./progress/checklist.tsx";
import { ProgressProvider } from "./progress/context.tsx";
import { Timeline } from "./progress/timeline.tsx";
import { RecheckEvidence } from "./recheck-evidence.tsx";
import { SteerBox } from "./steer-box.tsx";
import { CANNOT_CONTROL_MESSAGE } from "./stop-buttons.tsx";
import { splitRequest } from "./title.ts";
import { TopBar } from "./top-bar.tsx";

const SHORT_REQUEST = 600;

function RequestPart({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <details className="group mt-1">
      <summary className="flex min-h-6 w-fit items-center gap-1 rounded text-muted hover:text-ink">
        {label}
        <ChevronRight className="size-3 group-open:rotate-90" />
      </summary>
      {children}
    </details>
  );
}

function Request({ run, attachments, background }: Overview): ReactNode {
  const { title, rest } = splitRequest(run.request);
  const text = <p className="wrap-anywhere mt-1.5 whitespace-pre-wrap text-base text-muted">{rest}</p>;
  return (
    <div id="step-1">
      <h1 className="wrap-anywhere font-semibold text-lg sm:text-xl tracking-tight">{title}</h1>
      {rest.length > SHORT_REQUEST ? <RequestPart label="The rest of the request">{text}</RequestPart> : rest && text}
      {background && (
        <RequestPart label="What came with the request">
          <Plain className="mt-1.5 rounded-lg border bg-sunken">{background}</Plain>
        </RequestPart>
      )}
      <Attachments run={run.id} images={attachments} />
    </div>
  );
}

interface FrameProps {
  overview: Overview;
  view: "steps" | "changes";
  /** True if the step list streams the run's events and refreshes the page itself. */
  follows?: boolean;
  /** Controls beside the tabs. */
  tools?: ReactNode;
  children: ReactNode;
}

/** The layout shared by a run's Steps and Changes views. */
export function RunFrame({ overview, view, follows, tools, children }: FrameProps): ReactNode {
  const { run, progress, canControl, delegates } = overview;
  const live = run.endedAt === null;
  const tabs = [
    { href: `/runs/${run.id}`, label: "Steps", current: view === "steps" },
    ...(run.branch ? [{ href: `/runs/${run.id}/changes`, label: "Changes", current: view === "changes" }] : []),
  ];
  // Diffs need the whole width, so the Changes view leaves the run's details to the Steps view.
  const hasDetails = view === "steps";
  const column = `mx-auto w-full min-w-0 px-4 sm:px-8 xl:col-start-1 ${hasDetails ? "max-w-240" : ""}`;
  return (
    <ProgressProvider key={run.id} drawn={progress}>
      <div data-bleed className="flex min-h-[calc(100dvh-3rem)] flex-col lg:min-h-dvh">
        {live && <LiveRefresh on={follows ? [`children:${run.id}`] : [`children:${run.id}`, `run:${run.id}`]} />}
        <RecheckEvidence id={run.id} evidence={run.evidence} />
        <TopBar {...overview} />
        <div
          className={`grid grow grid-cols-1 xl:grid-rows-[auto_1fr] ${hasDetails ? "grid-rows-[auto_auto_1fr] xl:grid-cols-[minmax(0,1fr)_18.5rem] 2xl:grid-cols-[minmax(0,1fr)_21.5rem]" : "grid-rows-[auto_1fr]"}`}
        >
          <div className={`${column} pt-6`}>
            <Request {...overview} />
          </div>
          {hasDetails && (
            <div className="mx-auto w-full max-w-240 px-4 pt-3 sm:px-8 xl:col-start-2 xl:row-span-2 xl:row-start-1 xl:border-l xl:p-0">
              <div className="xl:sticky xl:top-12 xl:max-h-[calc(100dvh-3rem)] xl:overflow-y-auto xl:px-5 xl:py-6">
                <FactsBar overview={overview} />
                <Checklist />
              </div>
            </div>
          )}
          <div className={`${column} flex flex-col gap-4 pt-4`}>
            {hasDetails && !delegates && <Timeline run={run.id} />}
            <WorkflowPanel run={run} />
            {hasDetails && <MemoryPanel run={run} />}
            <div className="mt-1 flex flex-wrap items-center justify-between gap-2">
              <Tabs label="Views of this run" tabs={tabs} />
              {tools}
            </div>
            <div className="grow">{children}</div>
            <div
              className={`bottom-0 z-10 -mx-2 bg-linear-to-t from-60% from-page px-2 pb-4 ${live && hasDetails ? "sticky" : ""}`}
            >
              {live && view === "steps" && <JumpToEnd waiting={run.status === "waiting"} />}
              {live && !canControl ? (
                <p className="py-2 text-center text-muted text-xs">{CANNOT_CONTROL_MESSAGE}</p>
              ) : (
                <SteerBox run={run} />
              )}
            </div>
          </div>
        </div>
      </div>
    </ProgressProvider>
  );
}
