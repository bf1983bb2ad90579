import { ChevronRight, GitFork, Link2 } from "lucide-react";
import Link from "next/link";
import { type ReactNode, use, useMemo, useState } from "react";
import { callSubject } from "#core/call-line.ts";
import { asFields } from "#core/fields.ts";
import { Badge } from "../../ui/badge.tsx";
import { DiffStat } from "../../ui/diff.tsx";
import { formatDuration } from "../../ui/format.ts";
import { type FileDiff, parseDiff } from "../../ui/parse-diff.ts";
import { stepUrl } from "../../ui/url.ts";
import { ShownByCall } from "../shown.tsx";
import { StatusIcon } from "../status.tsx";
import { StepsContext } from "../steps/context.ts";
import type { Call } from "../steps/items.ts";
import { escapeHiddenCharacters } from "./ansi.ts";
import { CallBody } from "./body.tsx";
import { ChangedFiles, ChangedStat } from "./changed.tsx";
import { Decision, GateDetails, isHeld } from "./gate.tsx";
import { ToolName } from "./tool-name.tsx";

const SHORT_OUTPUT_LINES = 12;
const SHORT_DIFF_LINES = 40;
/** For these tools, a file says all that the input and output would. */
const BUILT_IN_WITH_FILES = ["read", "browser", "share_file"];

/** A card starts open if the call needs approval, failed, has subagent steps, or has a short diff or output. */
function startsOpen(call: Call, files: FileDiff[]): boolean {
  const { event, result, steps } = call;
  if (isHeld(call) || call.printed || result?.isError || steps.length > 0) return true;
  if (result?.details?.files || result?.details?.preview) return true;
  if (files.length > 0) return files.flatMap(({ hunks }) => hunks.flat()).length <= SHORT_DIFF_LINES;
  if (event.tool !== "bash" || !result || call.cut || result.output === "(no output)") return false;
  return result.output.length < 1500 && result.output.trimEnd().split("\n").length <= SHORT_OUTPUT_LINES;
}

/** Returns the text of the checklist item that is in progress, or an empty string. */
function currentPlanItem(input: unknown): string {
  const items: unknown[] = [asFields(input).items].flat();
  const current = items.find((item) => asFields(item).status === "doing");
  return String(asFields(current).text ?? "");
}

function Outcome({ call, files }: { call: Call; files: FileDiff[] }): ReactNode {
  const { result, refusals } = call;
  if (!result) return refusals.length === 0 && !isHeld(call) && <StatusIcon status="running" labelled />;
  if (result.interrupted) return <Badge tone="warn">interrupted</Badge>;
  const exitCode = result.details?.exitCode;
  if (result.isError)
    return <Badge tone="bad">{exitCode ? `exit ${exitCode}` : exitCode === null ? "killed" : "error"}</Badge>;
  if (exitCode === 0) return <span className="shrink-0 text-muted text-xs max-sm:sr-only">exit 0</span>;
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + file[key], 0);
  return files.length > 0 && <DiffStat added={sum("added")} removed={sum("removed")} />;
}

export function CallCard({ call, children }: { call: Call; children?: ReactNode }): ReactNode {
  const { run, selected, unfolded } = use(StepsContext);
  const { event, result, cut } = call;
  const diff = result?.details?.diff;
  const files = useMemo(() => (diff && parseDiff(diff)) || [], [diff]);
  const isSelected = selected === event.seq;
  const [toggled, setToggled] = useState<boolean>();
  // A call that was held while the page was open keeps its layout after the decision, so that the content below does
  // not jump.
  const [wasHeld, setWasHeld] = useState(false);
  if (isHeld(call) && !wasHeld) setWasHeld(true);
  const open = toggled ?? (isSelected || wasHeld || unfolded || startsOpen(call, files));
  const link = stepUrl(run, event.seq);

  return (
    <article
      id={`step-${event.seq}`}
      aria-label={`${event.tool} call`}
      aria-current={isSelected || undefined}
      className="group/call relative aria-[current]:bg-live/4 aria-[current]:shadow-[inset_2px_0_var(--color-live)]"
    >
      <details
        open={open}
        onToggle={({ target, currentTarget }) =>
          target === currentTarget && currentTarget.open !== open && setToggled(currentTarget.open)
        }
        suppressHydrationWarning
      >
        <summary className="flex h-9 items-center gap-2.5 rounded-lg pr-9 pointer-coarse:pr-11 pl-3 -outline-offset-2 hover:bg-ink/2">
          <ToolName tool={event.tool} />
          <span className="min-w-0 grow truncate font-mono text-muted text-xs">
            {escapeHiddenCharacters(callSubject(event.input) || currentPlanItem(event.input))}
          </span>
          {!diff && <ChangedStat changes={call.changes} />}
          <Outcome call={call} files={files} />
          <Decision call={call} />
          {result && !result.interrupted && (
            <span className="min-w-9 shrink-0 text-right text-muted text-xs tabular-nums max-sm:hidden">
              {formatDuration(result.ms)}
            </span>
          )}
          <ChevronRight className="-ml-1 size-3 text-muted transition-transform [[open]>summary>&]:rotate-90" />
        </summary>
        <div className="relative border-t">
          {result && <ShownByCall run={run} input={event.input} result={result} />}
          {!(result?.details?.files && BUILT_IN_WITH_FILES.includes(event.tool)) && (
            <CallBody call={call} files={files} rich={open} />
          )}
          {!diff && <ChangedFiles run={run} seq={event.seq} changes={call.changes} rich={open} />}
          {!isSelected && (
            <Link
              href={link}
              prefetch={false}
              aria-label="Link to this call"
              title="Link to this call"
              className="absolute top-1.5 right-1.5 grid size-6 place-items-center rounded-md border bg-surface text-muted opacity-0 hover:text-ink focus:opacity-100 group-hover/call:opacity-100"
            >
              <Link2 />
            </Link>
          )}
        </div>
        {cut && (
          <Link
            href={link}
            prefetch={false}
            className="block border-t px-3 py-1.5 font-medium text-muted text-xs -outline-offset-2 hover:text-ink"
          >
            Show all of this call
          </Link>
        )}
        {!startsOpen(call, files) && event.decision === "allow" && (
          <p className="border-t px-3 py-1.5 text-muted text-xs">
            {event.rule === "default"
              ? "The gate allowed this: no rule stands against it."
              : `The gate allowed this by the rule ${event.rule}.`}
          </p>
        )}
        {children}
      </details>
      {(result || (call.refusals.length > 0 && event.decision !== "allow")) && (
        <Link
          href={`/runs/${run}/fork?step=${event.seq}`}
          prefetch={false}
          aria-label="Fork from here"
          title="Fork from here"
          className="absolute top-1.5 right-1.5 grid size-6 place-items-center rounded-md text-muted hover:bg-ink/6 hover:text-ink pointer-coarse:top-0 pointer-coarse:right-0 pointer-coarse:size-11"
        >
          <GitFork className="size-3.5" />
        </Link>
      )}
      <GateDetails call={call} wasHeld={wasHeld} />
    </article>
  );
}
