import { newId } from "#core/ids.ts";
import { serialByKey } from "#core/serial.ts";
import type { Conversation, ConversationSpec, HarnessEvent } from "../contract.ts";
import { followSession, type SessionListeners } from "../opencode/follow.ts";
import type { Directory } from "./directories.ts";
import { readEntries } from "./entries.ts";
import { type Failure, KNOWN_EVENTS, type OpenCode1Event } from "./events.ts";
import { modelOf } from "./model.ts";
import type { OpenCode1Server } from "./server.ts";
import { readSteps } from "./steps.ts";
import { IMPORTED_ID_PREFIX, userParts } from "./transcript.ts";

const ERROR_GRACE_MS = 1000;

export type Sessions = SessionListeners<OpenCode1Event>;

const inOrder = serialByKey();

interface SessionLocation {
  server: OpenCode1Server;
  sessions: Sessions;
  directory: Directory;
  id: string;
}

/** Wraps an OpenCode 1 session, and its subagents' sessions, as a `Conversation`. */
export function createConversation(
  { server, sessions, directory: { call, release }, id }: SessionLocation,
  { model, effort }: ConversationSpec,
  onEvent: (event: HarnessEvent) => void,
): Conversation {
  const path = `/session/${id}`;
  const unseen = new Map<string, string>();
  /** Set from the prompt that starts OpenCode's loop until the loop ends. It resolves once the loop is running. */
  let loop: PromiseWithResolvers<void> | undefined;
  let failed = false;
  let isMidStep = false;

  const { emit, start, stop } = followSession(sessions, id, onEvent, {
    readSteps,
    rejectPermission({ type, properties }) {
      if (type !== "permission.asked") return undefined;
      call("POST", `/permission/${properties.id}/reply`, { reply: "reject" }).catch(() => {});
      return { tool: properties.permission };
    },
    dispatch(event, readers) {
      if (!KNOWN_EVENTS.test(event.type)) return false;
      const isImported = event.type === "message.updated" && event.properties.info.id.startsWith(IMPORTED_ID_PREFIX);
      if (!isImported) for (const read of readers) read(event);
      return true;
    },
  });

  /** Sends a message. OpenCode 1 has no inbox, so a running loop finds the message in the history at its next step. */
  async function prompt(messageID: string, parts: object[]): Promise<void> {
    const body = { messageID, parts, model: modelOf(model), variant: effort ?? undefined };
    if (loop) return void (await call("POST", `${path}/message`, { ...body, noReply: true }));
    loop = Promise.withResolvers();
    const running = loop.promise;
    await call("POST", `${path}/prompt_async`, body);
    await Promise.race([running, server.exited]);
  }

  function fail({ name, data }: Failure): void {
    if (!failed) emit({ type: "idle", error: data?.message ?? name });
    failed = true;
    loop?.resolve();
  }

  function endLoop(): void {
    loop = undefined;
    if (failed) return;
    // When the loop crashes, OpenCode reports its end first and the error shortly afterwards.
    if (isMidStep) return void setTimeout(fail, ERROR_GRACE_MS, { name: "OpenCode stopped in the middle of a step." });
    if (unseen.size === 0) return emit({ type: "idle" });
    // A message arrived as the loop was ending. Restart the loop with an empty message, which the model never sees.
    inOrder(id, async () => (loop || unseen.size === 0 ? undefined : prompt(newId("msg"), []))).catch(() => {});
  }

  function readTurns({ type, properties }: OpenCode1Event): void {
    if (type === "session.status") {
      if (properties.status.type === "idle") endLoop();
      else loop?.resolve();
    }
    if (type === "message.updated" && properties.info.role === "assistant") {
      isMidStep = !properties.info.time.completed;
      if (properties.info.error) fail(properties.info.error);
    }
    // A context overflow is not fatal: OpenCode compacts and continues.
    if (type === "session.error" && properties.error && properties.error.name !== "ContextOverflowError")
      fail(properties.error);
  }
  start(readEntries(emit, unseen), readTurns);

  return {
    facts: { pid: server.pid, port: server.port, conversation: id },
    async send(message) {
      const messageID = newId("msg");
      unseen.set(messageID, message.id);
      await inOrder(id, () => prompt(messageID, userParts(message)));
    },
    async close() {
      stop();
      loop?.resolve();
      // A host that has died has nothing left to free.
      await call("POST", `${path}/abort`)
        .then(() => call("DELETE", path))
        .catch(() => {});
      release();
    },
  };
}
