import type { Status } from "#core/constants.ts";
import { costText } from "#core/cost.ts";
import { headline } from "#core/text.ts";
import { describeViewers } from "#core/viewers.ts";
import type { RunView } from "#engine/runs/view.ts";
import { isDirectMessage } from "../channels.ts";
import { button, escapeAndTruncate, footnote, type RunMessage, section } from "./blocks.ts";
import { inlineCode, linkTo } from "./mrkdwn.ts";
import type { Progress } from "./progress.ts";

const MAX_CHECKLIST_ITEMS = 12;

const STATUS_DISPLAY: Record<Status | "stopping", { icon: string; label: string }> = {
  queued: { icon: ":white_circle:", label: "Queued" },
  running: { icon: ":large_blue_circle:", label: "Running" },
  waiting: { icon: ":large_yellow_circle:", label: "Waiting for approval" },
  stopping: { icon: ":large_yellow_circle:", label: "Stopping" },
  succeeded: { icon: ":white_check_mark:", label: "Succeeded" },
  failed: { icon: ":x:", label: "Failed" },
  stopped: { icon: ":black_square_for_stop:", label: "Stopped" },
};

const TICKS = { pending: "○", doing: "◐", done: "●" };

const countLabel = (count: number, noun: string): string | false =>
  count > 0 && `${count} ${noun}${count > 1 ? "s" : ""}`;
const joinWithDots = (parts: unknown[]): string => parts.filter(Boolean).join(" · ");

function elapsed({ createdAt, endedAt }: RunView): string {
  const seconds = Math.max(
    0,
    Math.round(((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(createdAt)) / 1000),
  );
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

/** Renders the plan. A long plan is cut down to the items around the current one. */
function checklist({ checklist: items }: Progress): string {
  const open = items.findIndex(({ status }) => status !== "done");
  const from = Math.max(0, Math.min(open < 0 ? items.length : open - 2, items.length - MAX_CHECKLIST_ITEMS));
  const shown = items.slice(from, from + MAX_CHECKLIST_ITEMS);
  const lines = shown.map(({ status, text }) => `${TICKS[status]} ${escapeAndTruncate(headline(text, 150), 200)}`);
  return [...lines, ...(shown.length < items.length ? [`and ${items.length - shown.length} more`] : [])].join("\n");
}

export function card(run: RunView, progress: Progress): RunMessage {
  const { stop, line, pullRequest, approvals } = progress;
  const live = !run.endedAt;
  const held = approvals.some(({ status }) => status === "pending");
  const state = live && stop ? "stopping" : live && held ? "waiting" : run.status;
  const { icon } = STATUS_DISPLAY[state];
  const isAsking =
    state === "waiting" && approvals.some(({ status, kind }) => status === "pending" && kind === "question");
  const label = isAsking ? "Waiting for an answer" : STATUS_DISPLAY[state].label;
  const by = stop && state.startsWith("stop") ? ` by ${escapeAndTruncate(stop.by, 100)}` : "";
  const what = escapeAndTruncate(run.repo ? `${run.agent} in ${run.repo}` : run.agent, 300);
  const harness = `${run.harness} harness (${run.harnessScope} scope)`;

  const head = joinWithDots([`${icon} *${label}*${by}`, what, state !== "waiting" && elapsed(run)]);
  const stopButton = stop ? button("stop_now", { id: run.id, mode: "hard" }) : button("stop", { id: run.id });
  const facts = joinWithDots([
    harness,
    escapeAndTruncate(run.model, 200),
    countLabel(progress.calls, "tool call"),
    countLabel(progress.messages.length - 1, "follow-up"),
    !live && (run.usage.costUsd ?? 0) >= 0.005 && costText(run.usage, (usd) => `$${usd.toFixed(2)}`),
    pullRequest && linkTo(pullRequest.url, `Pull request #${pullRequest.number}`),
    linkTo(run.url, "Open the run"),
  ]);
  const viewers = run.channelId && !isDirectMessage(run.channelId) && describeViewers(run);
  return {
    key: "card",
    state,
    text: joinWithDots([label, what, harness]),
    blocks: [
      section(live && line ? `${head}\n${inlineCode(line)}` : head, live ? stopButton : undefined),
      ...(progress.checklist.length > 0 ? [section(checklist(progress))] : []),
      ...(progress.note ? [footnote(escapeAndTruncate(progress.note, 500))] : []),
      ...(viewers ? [footnote(escapeAndTruncate(viewers, 500))] : []),
      footnote(facts),
    ],
  };
}
