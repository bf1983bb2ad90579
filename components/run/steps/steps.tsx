"use client";

import { ChevronsUp } from "lucide-react";
import { type ReactNode, useMemo, useRef, useState } from "react";
import type { Status } from "#core/constants.ts";
import type { Evidence } from "#core/evidence.ts";
import type { RecordWindow } from "#surfaces/dashboard/run/window.ts";
import { ButtonLink } from "../../ui/button.tsx";
import { buildUrl } from "../../ui/url.ts";
import { StatusIcon } from "../status.tsx";
import { StepsContext } from "./context.ts";
import { EventRow } from "./event.tsx";
import { Items } from "./items.ts";
import { MessageRow } from "./message.tsx";
import { Row } from "./row.tsx";
import { StepRow } from "./step.tsx";
import { useScrollToStep, useSearchHighlights, useStickToEnd } from "./use-page-effects.ts";
import { useRecord } from "./use-record.ts";

interface StepsProps {
  run: { id: string; thread: string; status: Status; endedAt: string | null; evidence?: Evidence[] };
  canControl: boolean;
  isSecondPerson?: boolean;
  page: RecordWindow;
  search?: { q?: string; errors?: string };
}

const WAITING_LABELS: Partial<Record<Status, string>> = {
  queued: "Waiting for a free worker…",
  waiting: "Waiting for a person…",
};

/**
 * Shows one page of a run's steps. It keeps its state across refreshes, so give it a new `key` for a different page.
 */
export function Steps({ run, canControl, isSecondPerson, page: initialPage, search }: StepsProps): ReactNode {
  const [page] = useState(initialPage);
  const { events, drafts, outputs, follows } = useRecord(run.id, page);
  const showsRequest = Boolean(search);
  const items = useMemo(
    () => new Items(events, { drafts, outputs, showsRequest }),
    [events, drafts, outputs, showsRequest],
  );
  const { list } = items;
  const [selected] = useState(() => page.selected && items.anchorOf(page.selected, events));
  const element = useRef<HTMLOListElement>(null);
  useStickToEnd(list);
  useScrollToStep(element, selected);
  useSearchHighlights(element, search?.q);

  const { id, thread, evidence } = run;
  const [ended, unfolded] = [run.endedAt !== null, Boolean(search)];
  const context = useMemo(
    () => ({ run: id, thread, canControl, isSecondPerson, ended, evidence, selected, unfolded }),
    [id, thread, canControl, isSecondPerson, ended, evidence, selected, unfolded],
  );
  const lastStep = list.findLast((item) => item.kind === "step" && item.text);
  const lastText = lastStep?.kind === "step" ? lastStep.text : "";
  // After a reminder to push, the reply also starts with the earlier answer, which has its own step.
  const reminder = events.findLast((event) => event.type === "message" && event.earlierAnswer);
  const earlierAnswer = (reminder?.type === "message" && reminder.earlierAnswer) || "";
  const shownReply = lastText.includes(earlierAnswer) ? lastText : earlierAnswer + lastText;
  const pageAt = (from: number): string => buildUrl(`/runs/${id}`, { ...search, from });
  const first = events[0]?.seq ?? 1;
  const earlier = !search && first > 1 && Math.max(1, first - page.size);

  return (
    <StepsContext value={context}>
      {earlier && (
        <nav aria-label="Earlier steps" className="mb-4 flex gap-1.5">
          <ButtonLink size="small" href={pageAt(earlier)}>
            <ChevronsUp />
            Earlier steps
          </ButtonLink>
          {earlier > 1 && (
            <ButtonLink size="small" tone="quiet" href={pageAt(1)}>
              Go to the start
            </ButtonLink>
          )}
        </nav>
      )}
      <ol ref={element} aria-label="Steps" className="-ml-1">
        {list.map((item) => {
          if (item.kind === "step") return <StepRow key={item.key} step={item} />;
          if (item.kind === "message") return <MessageRow key={item.key} event={item.event} queued={item.queued} />;
          return <EventRow key={item.key} event={item.event} lastText={shownReply} />;
        })}
        {follows && drafts.length === 0 && (
          <Row icon={<StatusIcon status={WAITING_LABELS[run.status] ? run.status : "running"} />}>
            <p className="py-0.5 text-muted">{WAITING_LABELS[run.status] ?? "Working…"}</p>
          </Row>
        )}
      </ol>
      {page.later && (
        <nav aria-label="Later steps" className="flex gap-1.5">
          <ButtonLink size="small" href={pageAt(page.later)}>
            {search ? "More matches" : "Later steps"}
          </ButtonLink>
          {!search && (
            <ButtonLink size="small" tone="quiet" href={`/runs/${id}`}>
              Go to the end
            </ButtonLink>
          )}
        </nav>
      )}
    </StepsContext>
  );
}
