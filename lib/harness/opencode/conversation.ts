import { messageOf } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import type { Conversation, ConversationSpec, HarnessEvent } from "../contract.ts";
import { IGNORED_EVENTS, type OpenCodeEvent } from "./events.ts";
import { modelRef } from "./model.ts";
import type { RunData } from "./protocol.ts";
import type { OpenCodeServer } from "./server.ts";

export async function createSession(server: OpenCodeServer, id: string, spec: ConversationSpec): Promise<void> {
  const { bearer, instructions, workspace, tools, entries } = spec;
  const run: RunData = { bearer, instructions, workspace, tools };
  const location = { directory: server.directory };
  const session = {
    id,
    location,
    title: "run",
    metadata: { run },
    model: { ...modelRef(spec.model), variant: spec.effort ?? undefined },
  };
  if (entries.length === 0) return void (await server.call("POST", "/api/session", session));

  // Message ids are unique across the server, where the same history may be open already.
  const prefix = newId("msg");
  const messages = entries.map(({ value }, index) => ({
    ...JSON.parse(value),
    id: `${prefix}_${String(index).padStart(6, "0")}`,
  }));
  const tokens = { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } };
  const info = { ...session, projectID: "global", cost: 0, tokens, time: { created: Date.now(), updated: Date.now() } };
  await server.call("POST", "/api/experimental/session/import", { location, info, messages });
}

/** One OpenCode session behind the contract. `receive` takes that session's events. */
export function conversationOn(
  server: OpenCodeServer,
  id: string,
  emit: (event: HarnessEvent) => void,
): Conversation & { receive(event: OpenCodeEvent): void } {
  const path = `/api/session/${id}`;
  const calls = new Map<string, { tool: string; input?: unknown }>();
  const sent = new Map<string, string>();
  const noted = new Set<string>();
  let order: Promise<unknown> = Promise.resolve();

  /** Entries are fetched, and must still arrive in order and before `idle`. */
  function inOrder(next: () => Promise<HarnessEvent> | HarnessEvent): void {
    order = order
      .then(next)
      .then(emit, (error) =>
        emit({ type: "note", text: `Could not store a step as OpenCode keeps it: ${messageOf(error)}` }),
      );
  }

  function store(key: string, query: string): void {
    inOrder(async () => {
      const [message] = [await server.call("GET", `${path}/message${query}`)].flat();
      return { type: "entries", entries: [{ key, value: JSON.stringify(message) }] };
    });
  }

  function receive({ type, data }: OpenCodeEvent): void {
    switch (type) {
      case "session.inbox.delivered": {
        const ours = sent.get(data.inboxID);
        if (ours) emit({ type: "delivered", id: ours });
        return store(ours ?? data.inboxID, `/${data.inboxID}`);
      }
      case "session.text.delta":
      case "session.reasoning.delta":
        return emit({
          type: "delta",
          step: data.assistantMessageID,
          kind: type === "session.text.delta" ? "text" : "thinking",
          text: data.delta,
        });
      case "session.text.ended":
      case "session.reasoning.ended":
        if (data.text)
          emit({
            type: type === "session.text.ended" ? "text" : "thinking",
            step: data.assistantMessageID,
            text: data.text,
          });
        return;
      case "session.tool.input.started":
        return void calls.set(data.id, { tool: data.name });
      case "session.tool.called":
        return void calls.set(data.id, { tool: "unknown", ...calls.get(data.id), input: data.input });
      case "session.tool.failed": {
        const { tool = "unknown", input = {} } = calls.get(data.id) ?? {};
        emit({
          type: "call_failed",
          step: data.assistantMessageID,
          callId: data.id,
          tool,
          input,
          reason: data.error.message,
        });
        return void calls.delete(data.id);
      }
      case "session.tool.success":
        return void calls.delete(data.id);
      case "session.step.ended":
        return store(data.assistantMessageID, `/${data.assistantMessageID}`);
      case "session.retry.scheduled":
        return emit({
          type: "retry",
          attempt: data.attempt,
          delayMs: Math.max(0, data.at - Date.now()),
          error: data.error.message,
        });
      case "session.compaction.ended":
        emit({ type: "compaction", summary: data.text });
        return store(newId("compaction"), "?type=compaction&order=desc&limit=1");
      case "session.compaction.failed":
        return emit({ type: "note", text: `Compaction failed: ${data.error.message}` });
      case "session.execution.succeeded":
        return inOrder(() => ({ type: "idle" }));
      case "session.execution.failed":
        return inOrder(() => ({ type: "idle", error: data.error.message }));
      case "session.execution.interrupted":
        return inOrder(() => ({ type: "idle", error: "OpenCode interrupted the turn." }));
      case "permission.asked":
        server.call("POST", `${path}/permission/${data.id}/reply`, { decision: "reject" }).catch(() => {});
        return emit({ type: "broken", error: `OpenCode tried to run its own ${data.action} tool, past the gate.` });
      default:
        if (!IGNORED_EVENTS.test(type) && !noted.has(type))
          emit({ type: "note", text: `OpenCode sent an event of an unknown kind: ${type}` });
        noted.add(type);
    }
  }

  return {
    facts: { pid: server.pid, port: server.port, conversation: id },
    receive,
    async send({ id: ours, text, images }) {
      const inboxID = newId("msg");
      sent.set(inboxID, ours);
      await server.call("POST", `${path}/prompt`, {
        id: inboxID,
        text,
        files: images.map(({ mime, data }) => ({ uri: `data:${mime};base64,${data}` })),
      });
    },
    async close() {
      // A host that has died has nothing left to free.
      await server
        .call("POST", `${path}/interrupt`)
        .then(() => server.call("DELETE", path))
        .catch(() => {});
    },
  };
}
