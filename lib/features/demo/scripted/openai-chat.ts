import { checkCallIds, checkFunctions, checkMistralHistory } from "./openai-rules.ts";
import { type Completion, type Message, type ScriptedApi, splitIntoChunks, textOf } from "./types.ts";

interface ToolCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

interface ChatMessage {
  role: string;
  content: unknown;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
}

const isSystem = ({ role }: ChatMessage): boolean => role === "system" || role === "developer";

function readMessage({ role, content, tool_calls = [], tool_call_id = "" }: ChatMessage): Message {
  const text = textOf(content);
  if (role === "tool") return { role, text, callId: tool_call_id };
  if (role !== "assistant") return { role: "user", text };
  return {
    role,
    text,
    calls: tool_calls.map(({ id, function: call }) => ({ id, tool: call.name, input: JSON.parse(call.arguments) })),
  };
}

function partsOf({ model, calls, usage, atLimit }: Completion): {
  head: object;
  toolCalls: ToolCall[];
  finish_reason: string;
  usage: object;
} {
  const prompt = usage.input + usage.cacheRead;
  return {
    head: { id: `chatcmpl-${crypto.randomUUID()}`, created: Math.floor(Date.now() / 1000), model },
    toolCalls: calls.map(({ id, tool, input }) => ({
      id,
      type: "function",
      function: { name: tool, arguments: JSON.stringify(input) },
    })),
    finish_reason: atLimit ? "length" : calls.length > 0 ? "tool_calls" : "stop",
    usage: {
      prompt_tokens: prompt,
      completion_tokens: usage.output,
      total_tokens: prompt + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cacheRead },
    },
  };
}

export const openaiChat: ScriptedApi = {
  name: "openai-chat",
  path: /\/chat\/completions$/,
  keyOf: (headers) => headers.authorization?.replace(/^Bearer /, ""),
  read({ model, body }) {
    const messages = body.messages as ChatMessage[];
    const turns = messages.filter((message) => !isSystem(message)).map(readMessage);
    const functions = ((body.tools ?? []) as { function: { name: string } }[]).map((tool) => tool.function);
    checkFunctions(functions);
    checkCallIds(turns, 40);
    if (model.includes("mistral")) checkMistralHistory(turns);
    return {
      system: messages
        .filter(isSystem)
        .map(({ content }) => textOf(content))
        .join("\n"),
      tools: functions.map(({ name }) => name),
      messages: turns,
    };
  },
  whole(completion) {
    const { head, toolCalls, finish_reason, usage } = partsOf(completion);
    const message = {
      role: "assistant",
      content: completion.text || null,
      tool_calls: toolCalls.length > 0 ? toolCalls : undefined,
    };
    return { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage };
  },
  events(completion) {
    const { head, toolCalls, finish_reason, usage } = partsOf(completion);
    const chunk = (fields: object): string =>
      `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...fields })}\n\n`;
    const deltas = [
      { role: "assistant" },
      ...splitIntoChunks(completion.thinking, completion.chunkLength).map((reasoning_content) => ({
        reasoning_content,
      })),
      ...splitIntoChunks(completion.text, completion.chunkLength).map((content) => ({ content })),
      ...toolCalls.map((call, index) => ({ tool_calls: [{ index, ...call, id: call.id || undefined }] })),
    ];
    return [
      ...deltas.map((delta) => chunk({ choices: [{ index: 0, delta, finish_reason: null }] })),
      chunk({ choices: [{ index: 0, delta: {}, finish_reason }] }),
      chunk({ choices: [], usage }),
      "data: [DONE]\n\n",
    ];
  },
};
