import {
  CircleStop,
  FoldVertical,
  Forward,
  GitFork,
  GitPullRequest,
  Info,
  ListChecks,
  Moon,
  RefreshCw,
  RotateCcw,
  Server,
  SlidersHorizontal,
  TriangleAlert,
} from "lucide-react";
import Link from "next/link";
import { type ReactNode, use } from "react";
import type { RunEvent } from "#core/events.ts";
import { checkOutcome, shortCommit } from "#core/evidence.ts";
import { headline } from "#core/text.ts";
import { Message } from "../../ui/code.tsx";
import { formatDuration, pullLabel } from "../../ui/format.ts";
import { ExternalLink, Markdown } from "../../ui/markdown.tsx";
import { stepUrl } from "../../ui/url.ts";
import { Terminal } from "../calls/views.tsx";
import { ForkEffects } from "../fork-effects.tsx";
import { Result } from "../result.tsx";
import { StatusIcon } from "../status.tsx";
import { StepsContext } from "./context.ts";
import { Row } from "./row.tsx";
import { Folded } from "./step.tsx";

const line = (text: ReactNode): ReactNode => (
  <p className="wrap-anywhere whitespace-pre-wrap py-0.5 text-muted">{text}</p>
);

const SERVICE_STATUSES = { ready: "is ready", failed: "did not start", stopped: "stopped with the run" };

const ENDINGS = { succeeded: "Finished", failed: "The run failed", stopped: "The run was stopped" };

function describe(event: RunEvent, lastText: string): [icon: ReactNode, body: ReactNode] | undefined {
  switch (event.type) {
    case "started":
      return event.attempt > 1 ? [<RotateCcw />, line("Resumed where it left off.")] : undefined;
    case "parked":
      if (event.stopped.length === 0) return undefined;
      return [<Moon />, line(`These processes were stopped while the run waited:\n${event.stopped.join("\n")}`)];
    case "handed_over":
      return [
        <Forward />,
        line(
          <Link href={`/runs/${event.run}`} prefetch={false} className="link">
            {`Open the ${event.agent} agent's run${event.repo ? ` in ${event.repo}` : ""}`}
          </Link>,
        ),
      ];
    case "compaction":
      return [<FoldVertical />, <Folded label="The conversation was compacted">{event.summary}</Folded>];
    case "retry":
      return [
        <RefreshCw className="text-warn" />,
        line(`Retry ${event.attempt}, after ${formatDuration(event.delayMs)}: ${event.error}`),
      ];
    case "mode_changed":
      return [<SlidersHorizontal />, line(`${event.by} changed the mode to ${event.mode}.`)];
    case "stop_requested":
      return [
        <CircleStop />,
        line(
          `${event.by} ${event.mode === "soft" ? "asked the run to write up and stop" : "stopped the run at once"}.`,
        ),
      ];
    case "pull_request":
      return [<GitPullRequest />, line(<ExternalLink href={event.url}>{pullLabel(event)}</ExternalLink>)];
    case "service": {
      const label = `The service ${event.name} ${SERVICE_STATUSES[event.status]}`;
      const log = <Terminal output={event.log} />;
      return [<Server />, event.log ? <Folded label={label}>{log}</Folded> : line(`${label}.`)];
    }
    case "forked":
      return [
        <GitFork />,
        <>
          {line(
            <Link href={stepUrl(event.run, event.call)} prefetch={false} className="link">
              {`Forked from step ${event.call} of ${event.run}`}
            </Link>,
          )}
          <ForkEffects effects={event.effects} />
        </>,
      ];
    case "note":
      return [event.warning ? <TriangleAlert className="text-warn" /> : <Info />, line(event.text)];
    case "examined":
      return event.checks.length > 0 ? [<ListChecks />, <CheckOutputs event={event} />] : undefined;
    case "ended":
      return [<StatusIcon status={event.status} />, <Ending event={event} lastText={lastText} />];
    default:
      return "text" in event && typeof event.text === "string" ? [<Info />, line(event.text)] : undefined;
  }
}

function CheckOutputs({ event: { commit, checks } }: { event: RunEvent<"examined"> }): ReactNode {
  return checks.map((check) => (
    <Folded key={check.command} label={`${headline(check.command)} ${checkOutcome(check)} (${shortCommit(commit)})`}>
      <span className="font-mono text-xs">{check.output || "(no output)"}</span>
    </Folded>
  ));
}

function Ending({
  event: { status, reply, error, deliveries, evidence, warnings },
  lastText,
}: {
  event: RunEvent<"ended">;
  lastText: string;
}): ReactNode {
  // A later push makes evidence stale, which the record of this run cannot show.
  const current = use(StepsContext).evidence;
  // A model's reply is already shown as its last step's text, but a workflow's reply appears only here.
  const isNew = reply && reply.replace(/\s/g, "") !== lastText.replace(/\s/g, "");
  return (
    <>
      <p className={`py-0.5 font-medium ${status === "failed" ? "text-bad" : "text-muted"}`}>{ENDINGS[status]}</p>
      {error && (
        <p className="wrap-anywhere whitespace-pre-wrap rounded-lg border border-bad/25 bg-bad/5 px-3 py-2">
          <Message text={error} />
        </p>
      )}
      {isNew && <Markdown text={reply} />}
      <Result deliveries={deliveries} evidence={current?.length ? current : evidence} warnings={warnings} />
    </>
  );
}

/** Shows a run event between the steps. An event of an unknown type is shown if it has a `text`. */
export function EventRow({ event, lastText }: { event: RunEvent; lastText: string }): ReactNode {
  const described = describe(event, lastText);
  return (
    described && (
      <Row seq={event.seq} icon={described[0]}>
        {described[1]}
      </Row>
    )
  );
}
