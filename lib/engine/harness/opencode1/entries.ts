import type { HarnessEvent } from "../contract.ts";
import type { Info, Message, OpenCode1Event, Part } from "./events.ts";
import { FORMAT } from "./protocol.ts";
import { toEntry } from "./transcript.ts";

/**
 * Builds a session's transcript from its events, in the order that the model saw it. `unseen` has our id for each
 * message that we sent, by OpenCode's, and loses it once it is delivered.
 */
export function readEntries(
  emit: (event: HarnessEvent) => void,
  unseen: Map<string, string>,
): (event: OpenCode1Event) => void {
  /** Messages that are not stored yet, oldest first. */
  const open = new Map<string, { info: Info; parts: Map<string, Part> }>();
  const known = new Set<string>();
  let summary: Info | undefined;

  function take(id: string): Message[] {
    const message = open.get(id);
    open.delete(id);
    return message ? [{ info: message.info, parts: [...message.parts.values()] }] : [];
  }

  function store(messages: Message[]): void {
    const entries = messages.map((message) => toEntry(unseen.get(message.info.id) ?? message.info.id, message));
    if (entries.length > 0) emit({ type: "entries", entries });
  }

  /** A step has been sent every user message up to its parent. One that came later waits for the next. */
  function deliverTo(step: Info): void {
    const waiting = [...open.values()].filter(({ info }) => info.role === "user").map(({ info }) => info.id);
    // A compaction's request is stored with its summary: alone, it would be carried out again on a resume.
    const count = waiting.indexOf(step.parentID ?? "") + (step.summary ? 0 : 1);
    for (const id of waiting.slice(0, Math.max(count, 0))) {
      const ours = unseen.get(id);
      if (ours) emit({ type: "delivered", id: ours });
      store(take(id));
      unseen.delete(id);
    }
  }

  /** A step is whole once the next starts, or the loop ends. Its own events can say so before its parts have come. */
  function endStep(): void {
    const steps = [...open.values()].filter(({ info }) => info.role === "assistant" && !info.summary);
    // OpenCode hides a failed step from the model, even if it made calls. A resume makes it from the record.
    store(steps.flatMap(({ info }) => take(info.id)).filter(({ info }) => info.time.completed && !info.error));
  }

  function readMessage(info: Info): void {
    const isStep = info.role === "assistant";
    if (!known.has(info.id)) {
      known.add(info.id);
      if (isStep) endStep();
      if (isStep) deliverTo(info);
      open.set(info.id, { info, parts: new Map() });
    }
    const message = open.get(info.id);
    if (!message || !isStep) return;
    message.info = info;
    if (info.summary) summary = info;
  }

  function readCompaction({ id, parentID = "" }: Info): void {
    const written = take(id);
    const text = written.flatMap(({ parts }) => parts).flatMap((part) => (part.type === "text" ? part.text : []));
    emit({ type: "compaction", summary: text.join("\n"), format: FORMAT });
    // A message that comes just as a compaction starts can take the place of its request.
    const ours = unseen.get(parentID);
    if (ours) emit({ type: "delivered", id: ours });
    store([...take(parentID), ...written]);
    unseen.delete(parentID);
  }

  return ({ type, properties }) => {
    if (type === "message.updated") readMessage(properties.info);
    if (type === "message.part.updated")
      open.get(properties.part.messageID)?.parts.set(properties.part.id, properties.part);
    if (type === "session.status" && properties.status.type === "idle") endStep();
    if (type === "session.compacted" && summary) readCompaction(summary);
  };
}
