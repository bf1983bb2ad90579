import { callLine } from "#core/call-line.ts";
import { callKey, type EventData, type EventType, type RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { eventLine } from "#engine/runs/event-line.ts";
import { idsUnder } from "#engine/runs/family.ts";
import { type RunView, toView, withNames } from "#engine/runs/view.ts";
import type { Approval } from "#platform/db/generated/client.ts";
import { readEvents } from "#platform/record/read.ts";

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

/** What Slack shows of a run and those under it, kept up by reading only what is new in their records. */
export class Progress {
  run: RunView | undefined;
  /** What it is doing now. */
  line = "";
  /** The last note, unless a call came after it. It says why a run stopped by itself. */
  note = "";
  calls = 0;
  followUps = -1;
  checklist: EventData["checklist"]["items"] = [];
  pullRequest: EventData["pull_request"] | undefined;
  stop: EventData["stop_requested"] | undefined;
  approvals: Approval[] = [];
  /** Each held call's input as the record gives it, which leaves out what is private to the requester. */
  readonly held: Map<string, unknown> = new Map();
  /** Hosts that the sandbox was refused, and that a person could allow. */
  readonly hosts: Set<string> = new Set();
  /** How far each run's record has been read. */
  readonly read: Map<string, number> = new Map();
  private readonly id: string;

  constructor(id: string) {
    this.id = id;
  }

  async catchUp(services: Services): Promise<void> {
    const { db } = services;
    const where = { id: { in: [this.id, ...(await idsUnder(db, this.id))] } };
    const rows = await db.run.findMany({ where, include: withNames, orderBy: { id: "asc" } });
    const own = rows.find(({ id }) => id === this.id);
    this.run = own && toView(services, own);
    for (const { id, lastSeq, agent } of rows) {
      const after = this.read.get(id) ?? 0;
      const events = after < lastSeq ? await readEvents(db, id, { after, types: TYPES }) : [];
      for (const event of events) this.take(event, id === this.id ? undefined : agent);
      this.read.set(id, Math.max(after, lastSeq, events.at(-1)?.seq ?? 0));
    }
    if (this.held.size > 0)
      this.approvals = await db.approval.findMany({ where: { run: where }, orderBy: { id: "asc" } });
  }

  private take(event: RunEvent, child: string | undefined): void {
    const show = (line = ""): void => {
      this.line = child ? `${child}: ${line}` : line;
    };
    if (event.type === "tool_call") {
      this.calls++;
      show(callLine(event));
      if (event.decision === "ask") this.held.set(callKey(event), event.input);
      if (event.decision !== "refuse") this.note = "";
    } else if (event.type === "retry") show(eventLine(event));
    else if (event.type === "note") this.note = event.text;
    else if (event.type === "tool_refused" && event.host) this.hosts.add(event.host);
    else if (event.type === "checklist") this.checklist = event.items;
    else if (event.type === "pull_request") this.pullRequest = event;
    else if (event.type === "stop_requested" && !child) this.stop = event;
    else if (event.type === "message" && event.author && !child) this.followUps++;
  }
}
