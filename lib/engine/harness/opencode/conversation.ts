import { newId } from "#core/ids.ts";
import type { Conversation, HarnessEvent } from "../contract.ts";
import { IGNORED_EVENTS, type OpenCodeEvent } from "./events.ts";
import type { OpenCodeServer } from "./server.ts";
import { readSteps } from "./steps.ts";

/** The event listener for each of a server's sessions, by session id. */
export type Sessions = Map<string, (event: OpenCodeEvent) => void>;

/** Wraps an OpenCode session, and its subagents' sessions, as a `Conversation`. */
export function createConversation(
  server: OpenCodeServer,
  sessions: Sessions,
  id: string,
  onEvent: (event: HarnessEvent) => void,
): Conversation {
  const path = `/api/session/${id}`;
  const sessionIds = new Set<string>();
  const sent = new Map<string, string>();
  const reportedTypes = new Set<string>();
  let queue: Promise<unknown> = Promise.resolve();
  let deliveries = 0;
  /** False once an entry could not be fetched. No later entry is stored, and a resume rebuilds them from the record. */
  let complete = true;

  function emit(event: HarnessEvent): void {
    if (!sessions.has(id)) return;
    if (event.type === "subagent_started")
      follow(event.conversation, readSteps(emit, { step: event.step, callId: event.callId }));
    onEvent(event);
  }

  function follow(session: string, ...readers: ((event: OpenCodeEvent) => boolean)[]): void {
    sessionIds.add(session);
    sessions.set(session, (event) => {
      if (event.type === "permission.asked") {
        const { id: requestId, action } = event.data;
        server
          .call("POST", `/api/session/${session}/permission/${requestId}/reply`, { decision: "reject" })
          .catch(() => {});
        return emit({ type: "broken", error: `OpenCode tried to run its own ${action} tool, past the gate.` });
      }
      if (readers.some((read) => read(event)) || IGNORED_EVENTS.test(event.type) || reportedTypes.has(event.type))
        return;
      reportedTypes.add(event.type);
      emit({ type: "note", text: `OpenCode sent an event of an unknown kind: ${event.type}` });
    });
  }

  function store(key: string, query: string): void {
    queue = queue
      .then(() => server.call("GET", `${path}/message${query}`))
      .then(
        (found) => complete && emit({ type: "entries", entries: [{ key, value: JSON.stringify([found].flat()[0]) }] }),
        () => {
          complete = false;
        },
      );
  }

  /** Emits `idle` after the pending entries are fetched, unless another message has restarted the session by then. */
  function idle(error?: string): void {
    const before = deliveries;
    queue = queue.then(() => deliveries === before && emit({ type: "idle", error }));
  }

  function readTurns({ type, data }: OpenCodeEvent): boolean {
    switch (type) {
      case "session.inbox.delivered": {
        const messageId = sent.get(data.inboxID);
        deliveries++;
        if (messageId) emit({ type: "delivered", id: messageId });
        store(messageId ?? data.inboxID, `/${data.inboxID}`);
        break;
      }
      // A step whose stream was cut may still have made calls.
      case "session.step.failed":
      case "session.step.ended":
        store(data.assistantMessageID, `/${data.assistantMessageID}`);
        break;
      case "session.compaction.ended":
        emit({ type: "compaction", summary: data.text });
        store(newId("compaction"), "?type=compaction&order=desc&limit=1");
        break;
      case "session.compaction.failed":
        emit({ type: "note", text: `Compaction failed: ${data.error.message}` });
        break;
      case "session.execution.succeeded":
        idle();
        break;
      case "session.execution.failed":
        // This is no error: OpenCode gives up on a long answer sooner than our server does.
        idle(data.error.type === "output-limit" ? undefined : data.error.message);
        break;
      case "session.execution.interrupted":
        idle("OpenCode interrupted the turn.");
        break;
      default:
        return false;
    }
    return true;
  }
  follow(id, readSteps(emit), readTurns);

  return {
    facts: { pid: server.pid, port: server.port, conversation: id },
    async send({ id: messageId, text, images, shownAs }) {
      const inboxID = shownAs ?? newId("msg");
      sent.set(inboxID, messageId);
      await server.call("POST", `${path}/prompt`, {
        id: inboxID,
        text,
        files: images.map(({ mime, data }) => ({ uri: `data:${mime};base64,${data}` })),
      });
    },
    async close() {
      for (const session of sessionIds) sessions.delete(session);
      // A host that has died has nothing left to free.
      await server
        .call("POST", `${path}/interrupt`)
        .then(() => server.call("DELETE", path))
        .catch(() => {});
    },
  };
}
