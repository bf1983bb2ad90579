import { checkAnthropicRequest, hidesThinking, signPrefix } from "./anthropic-rules.ts";
import { type Completion, type Message, type ScriptedApi, splitIntoChunks, textOf } from "./types.ts";

type Block =
  | { type: "text"; text: string }
  | { type: "thinking"; thinking: string; signature: string }
  | { type: "tool_use"; id: string; name: string; input: Record<string, unknown> }
  | { type: "tool_result"; tool_use_id: string; content: unknown };

function readMessage({ role, content }: { role: string; content: string | Block[] }): Message[] {
  const blocks: Block[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
  const text = textOf(blocks);
  if (role === "assistant") {
    const calls = blocks
      .filter((block) => block.type === "tool_use")
      .map(({ id, name, input }) => ({ id, tool: name, input }));
    return [{ role, text, calls }];
  }
  const results = blocks.filter((block) => block.type === "tool_result");
  return [
    ...results.map((block): Message => ({ role: "tool", callId: block.tool_use_id, text: textOf(block.content) })),
    ...(text && role === "user" ? [{ role: "user" as const, text }] : []),
  ];
}

function blocksOf({ request, thinking, text, calls }: Completion): Block[] {
  const shown = hidesThinking(request) ? "" : thinking;
  return [
    ...(thinking ? [{ type: "thinking" as const, thinking: shown, signature: signPrefix(request.body) }] : []),
    ...(text ? [{ type: "text" as const, text }] : []),
    ...calls.map(({ id, tool, input }) => ({ type: "tool_use" as const, id, name: tool, input })),
  ];
}

function streamOf(block: Block, chunkLength?: number): { start: object; deltas: object[] } {
  switch (block.type) {
    case "thinking": {
      const deltas = splitIntoChunks(block.thinking, chunkLength).map((thinking) => ({
        type: "thinking_delta",
        thinking,
      }));
      return {
        start: { ...block, thinking: "", signature: "" },
        deltas: [...deltas, { type: "signature_delta", signature: block.signature }],
      };
    }
    case "tool_use":
      return {
        start: { ...block, id: block.id || undefined, input: {} },
        deltas: [{ type: "input_json_delta", partial_json: JSON.stringify(block.input) }],
      };
    default:
      return {
        start: { type: "text", text: "" },
        deltas: splitIntoChunks(textOf([block]), chunkLength).map((text) => ({ type: "text_delta", text })),
      };
  }
}

function whole(completion: Completion): { stop_reason: string; usage: object; [field: string]: unknown } {
  const { input, output, cacheRead, cacheWrite } = completion.usage;
  return {
    id: `msg_${crypto.randomUUID()}`,
    type: "message",
    role: "assistant",
    model: completion.model,
    content: blocksOf(completion),
    stop_reason: completion.atLimit ? "max_tokens" : completion.calls.length > 0 ? "tool_use" : "end_turn",
    usage: {
      input_tokens: input,
      output_tokens: output,
      cache_read_input_tokens: cacheRead,
      cache_creation_input_tokens: cacheWrite,
    },
  };
}

const event = (type: string, fields: object = {}): string =>
  `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;

export const anthropic: ScriptedApi = {
  name: "anthropic-messages",
  path: /\/v1\/messages(\?|$)/,
  keyOf: (headers) => headers["x-api-key"]?.toString(),
  read(request) {
    checkAnthropicRequest(request);
    const { body } = request;
    return {
      system: textOf(body.system),
      tools: ((body.tools ?? []) as { name: string }[]).map(({ name }) => name),
      messages: (body.messages as Parameters<typeof readMessage>[0][]).flatMap(readMessage),
    };
  },
  whole,
  events(completion) {
    const message = whole(completion);
    return [
      event("message_start", {
        message: { ...message, content: [], stop_reason: null, usage: { ...message.usage, output_tokens: 1 } },
      }),
      ...blocksOf(completion)
        .map((block) => streamOf(block, completion.chunkLength))
        .flatMap(({ start, deltas }, index) => [
          event("content_block_start", { index, content_block: start }),
          ...deltas.map((delta) => event("content_block_delta", { index, delta })),
          event("content_block_stop", { index }),
        ]),
      event("message_delta", {
        delta: { stop_reason: message.stop_reason },
        usage: { output_tokens: completion.usage.output },
      }),
      event("message_stop"),
    ];
  },
};
