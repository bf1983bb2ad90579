import { asFields } from "#core/fields.ts";
import type { ToolCall } from "#engine/gate/policy.ts";
import { PI_API } from "#engine/models/catalog.ts";
import type { ModelCard } from "#engine/models/model.ts";
import type { Entry } from "#platform/record/append.ts";
import type { Turn } from "../contract.ts";
import { PROVIDER } from "./protocol.ts";

/** The record uses pi's tool and field names, except that its timeouts are in milliseconds. */
export function toCall({ tool, input }: ToolCall): ToolCall {
  const { timeout, ...rest } = asFields(input);
  return tool === "bash" && typeof timeout === "number"
    ? { tool, input: { ...rest, timeoutMs: timeout * 1000 } }
    : { tool, input };
}

function fromCall({ tool, input }: ToolCall): object {
  const { timeoutMs, ...rest } = asFields(input);
  return tool === "bash" && timeoutMs ? { ...rest, timeout: Number(timeoutMs) / 1000 } : asFields(input);
}

const ZERO = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

function messagesOf(turn: Turn, model: ModelCard): object[] {
  const text = turn.text ? [{ type: "text", text: turn.text }] : [];
  if (turn.role === "user") {
    return [
      {
        role: "user",
        content: [...text, ...turn.images.map(({ mime, data }) => ({ type: "image", mimeType: mime, data }))],
      },
    ];
  }
  const assistant = {
    role: "assistant",
    content: [
      ...text,
      ...turn.calls.map((call) => ({ type: "toolCall", id: call.callId, name: call.tool, arguments: fromCall(call) })),
    ],
    api: PI_API[model.wire],
    provider: PROVIDER,
    model: model.name,
    usage: { ...ZERO, totalTokens: 0, cost: { ...ZERO, total: 0 } },
    stopReason: turn.calls.length > 0 ? "toolUse" : "stop",
  };
  const results = turn.calls.map(({ callId, tool, output, isError }) => ({
    role: "toolResult",
    toolCallId: callId,
    toolName: tool,
    content: [{ type: "text", text: output }],
    isError,
  }));
  return [assistant, ...results];
}

export function toEntries(turns: readonly Turn[], model: ModelCard): Entry[] {
  const now = new Date();
  return turns.flatMap((turn) =>
    messagesOf(turn, model).map((message, index) => {
      const key = index === 0 ? turn.id : `${turn.id}.${index}`;
      const entry = {
        type: "message",
        id: key,
        timestamp: now.toISOString(),
        message: { ...message, timestamp: now.getTime() },
      };
      return { key, value: JSON.stringify(entry) };
    }),
  );
}

export function isAnswer({ value }: Entry): boolean {
  const { message } = JSON.parse(value);
  // An entry rebuilt from the record has no usage, and may have been cut short.
  return message?.stopReason === "stop" && message.usage.totalTokens > 0;
}
