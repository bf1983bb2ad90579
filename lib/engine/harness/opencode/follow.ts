import type { CallRef } from "#core/events.ts";
import type { HarnessEvent } from "../contract.ts";

type Emit = (event: HarnessEvent) => void;
type Reader<Event> = (event: Event) => unknown;

/** The event listener for each of a server's sessions, by session id. */
export type SessionListeners<Event> = Map<string, (event: Event) => void>;

/** What differs between the events of the two OpenCode versions. */
interface EventFormat<Event> {
  readSteps(emit: Emit, parent?: CallRef): Reader<Event>;
  /** If the event asks for permission to run a tool, rejects the request and returns it. */
  rejectPermission(event: Event, session: string): { tool: string } | undefined;
  /** Passes the event to its readers. Returns false if its type is unknown. */
  dispatch(event: Event, readers: Reader<Event>[]): boolean;
}

export interface SessionFollower<Event> {
  /** Reports an event, unless the follower has stopped. */
  emit: Emit;
  /** Starts to read the session's steps, and passes its events to these readers too. */
  start(...readers: Reader<Event>[]): void;
  stop(): void;
}

/** Follows the events of an OpenCode session, and of each subagent that it starts. */
export function followSession<Event extends { type: string }>(
  listeners: SessionListeners<Event>,
  id: string,
  onEvent: Emit,
  { readSteps, rejectPermission, dispatch }: EventFormat<Event>,
): SessionFollower<Event> {
  const followed = new Set<string>();
  const reportedTypes = new Set<string>();

  function emit(event: HarnessEvent): void {
    if (!listeners.has(id)) return;
    if (event.type === "subagent_started")
      follow(event.conversation, [readSteps(emit, { step: event.step, callId: event.callId })]);
    onEvent(event);
  }

  function follow(session: string, readers: Reader<Event>[]): void {
    followed.add(session);
    listeners.set(session, (event) => {
      const request = rejectPermission(event, session);
      if (request)
        return emit({ type: "broken", error: `OpenCode tried to run its own ${request.tool} tool, past the gate.` });
      if (dispatch(event, readers) || reportedTypes.has(event.type)) return;
      reportedTypes.add(event.type);
      emit({ type: "note", text: `OpenCode sent an event of an unknown kind: ${event.type}` });
    });
  }

  return {
    emit,
    start: (...readers) => follow(id, [readSteps(emit), ...readers]),
    stop() {
      for (const session of followed) listeners.delete(session);
    },
  };
}
