import { callLine } from "#core/call-line.ts";
import type { RunEvent } from "#core/events.ts";
import { headline } from "#core/text.ts";

/** Formats an event as a progress line. Returns undefined for events that are not shown as progress. */
export function eventLine(event: RunEvent): string | undefined {
  switch (event.type) {
    case "tool_call":
      return callLine(event);
    case "tool_refused":
      return `refused: ${headline(event.reason, 300)}`;
    case "approval_requested":
      if (event.kind === "question") return `waiting for an answer to ${event.approval}`;
      if (event.kind === "plan") return `waiting for a decision on the plan ${event.approval}`;
      if (event.escalated)
        return `waiting: ${headline(event.reason, 1000)} They can allow it with \`approvals approve ${event.approval}\`. You can withdraw it with \`approvals deny ${event.approval}\`.`;
      return `waiting: ${headline(event.reason, 300)} Answer with \`approvals approve ${event.approval}\` or \`approvals deny ${event.approval}\`.`;
    case "handed_over":
      return `handed to the ${event.agent} agent${event.repo ? ` in ${event.repo}` : ""}`;
    case "retry":
      return `retrying in ${Math.ceil(event.delayMs / 1000)} s: ${headline(event.error, 200)}`;
    case "compaction":
      return "compacted the conversation";
    case "note":
      // A warning may end in a command to copy, which a cut would break.
      return headline(event.text, event.warning ? Number.POSITIVE_INFINITY : 300);
    default:
      return undefined;
  }
}
