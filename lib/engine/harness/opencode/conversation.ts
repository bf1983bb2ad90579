import { newId } from "#core/ids.ts";
import { serialByKey } from "#core/serial.ts";
import type { Conversation, HarnessEvent } from "../contract.ts";
import { IGNORED_EVENTS, type OpenCodeEvent } from "./events.ts";
import { followSession, type SessionListeners } from "./follow.ts";
import { dataUrl } from "./protocol.ts";
import type { OpenCodeServer } from "./server.ts";
import { readSteps } from "./steps.ts";

export type Sessions = SessionListeners<OpenCodeEvent>;

const inOrder = serialByKey();

/** Wraps an OpenCode session, and its subagents' sessions, as a `Conversation`. */
export function createConversation(
  server: OpenCodeServer,
  sessions: Sessions,
  id: string,
  onEvent: (event: HarnessEvent) => void,
): Conversation {
  const path = `/api/session/${id}`;
  const sent = new Map<string, string>();
  let deliveries = 0;
  /** False once an entry could not be fetched. No later entry is stored, and a resume rebuilds them from the record. */
  let complete = true;

  const { emit, start, stop } = followSession(sessions, id, onEvent, {
    readSteps,
    rejectPermission({ type, data }, session) {
      if (type !== "permission.asked") return undefined;
      server
        .call("POST", `/api/session/${session}/permission/${data.id}/reply`, { decision: "reject" })
        .catch(() => {});
      return { tool: data.action };
    },
    dispatch: (event, readers) => readers.some((read) => read(event)) || IGNORED_EVENTS.test(event.type),
  });

  function store(key: string, query: string): void {
    inOrder(id, () =>
      server.call("GET", `${path}/message${query}`).then(
        (found) => complete && emit({ type: "entries", entries: [{ key, value: JSON.stringify([found].flat()[0]) }] }),
        () => {
          complete = false;
        },
      ),
    );
  }

  /** Emits `idle` after the pending entries are fetched, unless another message has restarted the session by then. */
  function idle(error?: string): void {
    const before = deliveries;
    inOrder(id, async () => deliveries === before && emit({ type: "idle", error }));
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
  start(readTurns);

  return {
    facts: { pid: server.pid, port: server.port, conversation: id },
    async send({ id: messageId, text, images, shownAs }) {
      const inboxID = shownAs ?? newId("msg");
      sent.set(inboxID, messageId);
      await server.call("POST", `${path}/prompt`, {
        id: inboxID,
        text,
        files: images.map((image) => ({ uri: dataUrl(image) })),
      });
    },
    async close() {
      stop();
      // A host that has died has nothing left to free.
      await server
        .call("POST", `${path}/interrupt`)
        .then(() => server.call("DELETE", path))
        .catch(() => {});
    },
  };
}
