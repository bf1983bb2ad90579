import type { AgentSession, AgentSessionEvent, ModelRuntime } from "@earendil-works/pi-coding-agent";
import { request } from "undici";
import { messageOf } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { extractErrorMessage } from "#engine/models/failures.ts";
import type { ConversationSpec, HarnessEvent, UserMessage } from "../../contract.ts";
import { type Post, relay } from "../../relay.ts";
import type { HostOptions } from "../protocol.ts";
import { createSession } from "./session.ts";
import { relayedTools } from "./tools.ts";

type Message = Extract<AgentSessionEvent, { type: "message_end" }>["message"];

export interface HostedConversation {
  session: AgentSession;
  send(message: UserMessage): void;
  close(): Promise<void>;
}

/** This takes a fraction of the time that `fetch` does in Node. */
const post: Post = async (url, options) => (await request(url, options)).body;

const imagesOf = ({ images }: UserMessage): { type: "image"; mimeType: string; data: string }[] =>
  images.map(({ mime, data }) => ({ type: "image", mimeType: mime, data }));

function isCutAnswer({ stopReason, content }: Extract<Message, { role: "assistant" }>): boolean {
  const hasText = content.some((part) => part.type === "text" && part.text.trim());
  return stopReason === "length" && hasText && content.every(({ type }) => type !== "toolCall");
}

export async function openConversation(
  runtime: ModelRuntime,
  options: HostOptions,
  spec: ConversationSpec,
  emit: (event: HarnessEvent) => void,
): Promise<HostedConversation> {
  let step = "";
  const tools = relayedTools(spec, (call, signal) =>
    relay(options.server, spec.bearer, { ...call, step }, signal, post),
  );
  const session = await createSession(runtime, options, spec, tools);

  /** Messages that were sent but that the model has not seen yet. */
  const unseen: UserMessage[] = [];
  const keys = new WeakMap<object, string>();
  const inputs = new Map<string, unknown>();
  let stored = spec.entries.length;
  let error: string | undefined;
  let busy = false;
  let closed = false;

  function storeEntries(): void {
    const fresh = session.sessionManager.getEntries().slice(stored);
    stored += fresh.length;
    const entries = fresh.map((entry) => ({
      key: (entry.type === "message" && keys.get(entry.message)) || entry.id,
      value: JSON.stringify(entry),
    }));
    if (entries.length > 0) emit({ type: "entries", entries });
  }

  function onMessageEnd(message: Message): void {
    if (message.role === "user") {
      const id = unseen.shift()?.id;
      if (!id) return;
      keys.set(message, id);
      emit({ type: "delivered", id });
    } else if (message.role === "assistant") {
      keys.set(message, step);
      error =
        message.stopReason === "error"
          ? extractErrorMessage(message.errorMessage ?? "The model call failed.")
          : undefined;
      for (const part of error ? [] : message.content) {
        if (part.type === "text" && part.text) emit({ type: "text", step, text: part.text });
        if (part.type === "thinking" && part.thinking) emit({ type: "thinking", step, text: part.thinking });
      }
      if (isCutAnswer(message)) {
        emit({ type: "text_cut", step });
        // Our server asks the model to continue. Otherwise pi would hide the partial text and compact to make room.
        message.stopReason = "stop";
      }
    }
  }

  session.subscribe((event) => {
    switch (event.type) {
      case "message_start":
        if (event.message.role !== "assistant") return;
        step = newId("step");
        return emit({ type: "step", step });
      case "message_update": {
        const update = event.assistantMessageEvent;
        if (update.type === "text_delta") emit({ type: "delta", step, kind: "text", text: update.delta });
        if (update.type === "thinking_delta") emit({ type: "delta", step, kind: "thinking", text: update.delta });
        return;
      }
      case "message_end":
        return onMessageEnd(event.message);
      case "tool_execution_start":
        return void inputs.set(event.toolCallId, event.args);
      case "tool_execution_end": {
        const { toolCallId: callId, toolName: tool, isError, result } = event;
        if (isError)
          emit({
            type: "call_failed",
            step,
            callId,
            tool,
            input: inputs.get(callId),
            reason: result.content[0]?.text ?? "",
          });
        return void inputs.delete(callId);
      }
      case "turn_end":
        return storeEntries();
      case "compaction_end":
        if (event.result) emit({ type: "compaction", summary: event.result.summary });
        else if (event.errorMessage) emit({ type: "note", text: event.errorMessage });
        return storeEntries();
      case "summarization_retry_scheduled":
      case "auto_retry_start":
        return emit({
          type: "retry",
          attempt: event.attempt,
          delayMs: event.delayMs,
          error: extractErrorMessage(event.errorMessage),
        });
    }
  });

  const steer = (message: UserMessage): Promise<unknown> => session.steer(message.text, imagesOf(message));

  /** Prompts until every message is delivered, because pi leaves a late steering message in its queue. */
  async function work(): Promise<void> {
    busy = true;
    try {
      for (let [first, ...rest] = unseen; first && !closed; [first, ...rest] = unseen) {
        session.clearQueue();
        await Promise.all([
          ...rest.map(steer),
          session.prompt(first.text, { images: imagesOf(first), expandPromptTemplates: false }),
        ]);
      }
      storeEntries();
      emit({ type: "idle", error });
    } catch (thrown) {
      emit({ type: "broken", error: messageOf(thrown) });
    }
    busy = false;
  }

  return {
    session,
    send(message) {
      unseen.push(message);
      if (busy) steer(message).catch((thrown) => emit({ type: "broken", error: messageOf(thrown) }));
      else work();
    },
    async close() {
      closed = true;
      await session.abort();
      session.dispose();
    },
  };
}
