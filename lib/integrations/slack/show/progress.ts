import { callLine } from "#core/call-line.ts";
import { callKey, type EventData, type EventType, needsApproval, type RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { eventLine } from "#engine/runs/event-line.ts";
import { descendantIds, readNewEvents } from "#engine/runs/family.ts";
import { type RunView, toView, withRequesterAndChannel } from "#engine/runs/view.ts";
import type { Approval } from "#platform/db/generated/client.ts";

const TYPES: EventType[] = [
  "message",
  "tool_call",
  "tool_refused",
  "retry",
  "note",
  "checklist",
  "pull_request",
  "stop_requested",
];

/** The state that Slack shows for a run and its descendants. Each update reads only their new events. */
export class Progress {
  run: RunView | undefined;
  /** What the run is doing now. */
  line = "";
  /** The latest note, cleared by a later tool call that is not refused. It explains why a run stopped by itself. */
  note = "";
  calls = 0;
  /** What people have written to the run, starting with the request. */
  readonly messages: RunEvent<"message">[] = [];
  /** Where the run was asked for. */
  surface = "";
  checklist: EventData["checklist"]["items"] = [];
  pullRequest: EventData["pull_request"] | undefined;
  stop: EventData["stop_requested"] | undefined;
  approvals: Approval[] = [];
  /** The recorded input of each call that needed approval. The record omits anything private to the requester. */
  readonly held: Map<string, unknown> = new Map();
  /** Hosts that the sandbox was blocked from reaching, and that a user could allow. */
  readonly hosts: Set<string> = new Set();
  /** The last sequence number read from each run's record. */
  readonly read: Map<string, number> = new Map();
  private readonly id: string;

  constructor(id: string) {
    this.id = id;
  }

  async catchUp(services: Services): Promise<void> {
    const { db } = services;
    const where = { id: { in: [this.id, ...(await descendantIds(db, this.id))] } };
    const rows = await db.run.findMany({ where, include: withRequesterAndChannel, orderBy: { id: "asc" } });
    const root = rows.find(({ id }) => id === this.id);
    this.surface = root?.surface ?? "";
    this.run = root && toView(services, root);
    for (const row of rows)
      for await (const events of readNewEvents(db, this.read, row, TYPES))
        for (const event of events) this.applyEvent(event, row === root ? undefined : row.agent);
    if (this.held.size > 0)
      this.approvals = await db.approval.findMany({ where: { run: where }, orderBy: { id: "asc" } });
  }

  private applyEvent(event: RunEvent, child: string | undefined): void {
    const show = (line = ""): void => {
      this.line = child ? `${child}: ${line}` : line;
    };
    if (event.type === "tool_call") {
      this.calls++;
      show(callLine(event));
      if (needsApproval(event.decision)) this.held.set(callKey(event), event.input);
      if (event.decision !== "refuse") this.note = "";
    } else if (event.type === "retry") show(eventLine(event));
    else if (event.type === "note") this.note = event.text;
    else if (event.type === "tool_refused" && event.host) this.hosts.add(event.host);
    else if (event.type === "checklist") this.checklist = event.items;
    else if (event.type === "pull_request") this.pullRequest = event;
    else if (event.type === "stop_requested" && !child) this.stop = event;
    else if (event.type === "message" && event.author && !child) this.messages.push(event);
  }
}
