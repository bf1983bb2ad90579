import type { HarnessEvent } from "../contract.ts";
import type { Message, MessageInfo, OpenCode1Event, Part } from "./events.ts";
import { FORMAT } from "./protocol.ts";
import { toEntry } from "./transcript.ts";

/**
 * Builds a session's transcript from its events, in the order that the model saw it. `unseen` maps OpenCode's id to
 * ours for each message that we sent, until the message is delivered.
 */
export function readEntries(
  emit: (event: HarnessEvent) => void,
  unseen: Map<string, string>,
): (event: OpenCode1Event) => void {
  /** Messages that are not stored yet, oldest first. */
  const open = new Map<string, { info: MessageInfo; parts: Map<string, Part> }>();
  const known = new Set<string>();
  let summary: MessageInfo | undefined;

  function take(id: string): Message[] {
    const message = open.get(id);
    open.delete(id);
    return message ? [{ info: message.info, parts: [...message.parts.values()] }] : [];
  }

  function store(messages: Message[]): void {
    const entries = messages.map((message) => toEntry(unseen.get(message.info.id) ?? message.info.id, message));
    if (entries.length > 0) emit({ type: "entries", entries });
  }

  /** Marks the user messages up to the step's parent as delivered. Later messages wait for the next step. */
  function deliverTo(step: MessageInfo): void {
    const waiting = [...open.values()].filter(({ info }) => info.role === "user").map(({ info }) => info.id);
    // A compaction request is stored only with its summary. Stored alone, it would run again on a resume.
    const count = waiting.indexOf(step.parentID ?? "") + (step.summary ? 0 : 1);
    for (const id of waiting.slice(0, Math.max(count, 0))) {
      const messageId = unseen.get(id);
      if (messageId) emit({ type: "delivered", id: messageId });
      store(take(id));
      unseen.delete(id);
    }
  }

  /**
   * Stores finished steps when the next step starts or the loop ends. A step's own completion event can arrive before
   * its parts.
   */
  function endStep(): void {
    const steps = [...open.values()].filter(({ info }) => info.role === "assistant" && !info.summary);
    // OpenCode hides a failed step from the model, even if it made calls. A resume rebuilds it from the record.
    store(steps.flatMap(({ info }) => take(info.id)).filter(({ info }) => info.time.completed && !info.error));
  }

  function readMessage(info: MessageInfo): void {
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

  function readCompaction({ id, parentID = "" }: MessageInfo): void {
    const written = take(id);
    const text = written.flatMap(({ parts }) => parts).flatMap((part) => (part.type === "text" ? part.text : []));
    emit({ type: "compaction", summary: text.join("\n"), format: FORMAT });
    // A message that arrives just as a compaction starts can take the place of the compaction request.
    const messageId = unseen.get(parentID);
    if (messageId) emit({ type: "delivered", id: messageId });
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
