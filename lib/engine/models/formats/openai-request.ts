// Fits a request in either of OpenAI's API formats to the model that gets it.
import { asFields } from "#core/fields.ts";
import type { Model, ModelCard } from "../model.ts";
import { ANTHROPIC_CALL_ID } from "./anthropic-request.ts";
import { type Body, capOutputTokens, fitEffort } from "./api-format.ts";
import { changeEach, changeIn, IMAGE_LEFT_OUT, itemsOf, validCallIds, withField } from "./history.ts";

/** Mistral's rules come with its chat template, so they also hold on other servers. */
const MISTRAL = /stral|[mp]ixtral/i;

function chatCallIdPattern({ id }: Model): RegExp {
  if (MISTRAL.test(id)) return /^[a-zA-Z0-9]{9}$/;
  if (/claude/i.test(id)) return ANTHROPIC_CALL_ID;
  // Gateways carry Gemini's thought signature in the id.
  return /gemini/i.test(id) ? /./ : /^.{1,40}$/;
}

/** Mistral refuses a user's message straight after a tool result, as when a follow-up arrives during a call. */
function withTurnsAlternating(messages: unknown): unknown {
  const all = itemsOf(messages);
  const needsReply = ({ role }: Body, index: number): boolean => role === "user" && all[index - 1]?.role === "tool";
  if (!all.some(needsReply)) return messages;
  const reply = { role: "assistant", content: "I have the results." };
  return all.flatMap((message, index) => (needsReply(message, index) ? [reply, message] : [message]));
}

export function fitChatHistory(body: Body, model: Model): Body {
  const ids = validCallIds(chatCallIdPattern(model));
  const messages = changeEach(body.messages, (message) =>
    message.role === "tool"
      ? withField(message, "tool_call_id", ids.ofResult(message.tool_call_id))
      : changeIn(message, "tool_calls", (call) => withField(call, "id", ids.ofCall(call.id))),
  );
  return { messages: MISTRAL.test(model.id) ? withTurnsAlternating(messages) : messages };
}

/** Gateways carry the signed reasoning of Claude, Gemini and GPT in `reasoning_details`. */
export function dropChatReasoning({ messages }: Body, isRefused: (signature: unknown) => boolean): Body {
  const keepUnrefused = (detail: Body): Body | undefined =>
    isRefused(detail.signature ?? detail.data) ? undefined : detail;
  return { messages: changeEach(messages, (message) => changeIn(message, "reasoning_details", keepUnrefused)) };
}

function plainChatMessage(message: Body, { compat, images }: ModelCard): Body {
  const { role, tool_call_id, tool_calls, reasoning_content: reasoning = "" } = message;
  return {
    role: role === "developer" && !compat.supportsDeveloperRole ? "system" : role,
    content: changeEach(message.content, ({ cache_control: _, ...part }) =>
      part.type === "image_url" && !images ? { type: "text", text: IMAGE_LEFT_OUT } : part,
    ),
    tool_call_id,
    tool_calls,
    ...(role === "assistant" &&
      Boolean(compat.requiresReasoningContentOnAssistantMessages) && { reasoning_content: reasoning }),
  };
}

export function adaptChatToFallback(body: Body, card: ModelCard): Body {
  const { stream, stream_options, tool_choice, stop } = body;
  const { maxTokensField = "max_completion_tokens", supportsReasoningEffort, thinkingFormat } = card.compat;
  const effort =
    supportsReasoningEffort !== false && fitEffort(body.reasoning_effort ?? asFields(body.reasoning).effort, card);
  return {
    stream,
    stream_options,
    tool_choice,
    stop,
    messages: changeEach(body.messages, (message) => plainChatMessage(message, card)),
    tools: changeEach(body.tools, ({ type, function: declared }) => ({
      type,
      function: { ...asFields(declared), strict: undefined },
    })),
    [String(maxTokensField)]: capOutputTokens(body.max_tokens ?? body.max_completion_tokens, card),
    ...(effort && (thinkingFormat === "openrouter" ? { reasoning: { effort } } : { reasoning_effort: effort })),
  };
}

export function fitResponsesHistory({ input }: Body): Body {
  const ids = validCallIds(/^.{1,64}$/);
  function fitItem(item: Body): Body {
    if (item.type === "function_call") return withField(item, "call_id", ids.ofCall(item.call_id));
    return item.type === "function_call_output" ? withField(item, "call_id", ids.ofResult(item.call_id)) : item;
  }
  return { input: changeEach(input, fitItem) };
}

export function dropResponsesReasoning({ input }: Body, isRefused: (signature: unknown) => boolean): Body {
  let wasDropped = false;
  function dropItem(item: Body): Body | undefined {
    if (item.type === "reasoning") {
      wasDropped = isRefused(item.encrypted_content ?? item.id);
      return wasDropped ? undefined : item;
    }
    // OpenAI refuses an item whose id belongs with reasoning that is not there.
    return wasDropped ? withField(item, "id", undefined) : item;
  }
  return { input: changeEach(input, dropItem) };
}

export function adaptResponsesToFallback(body: Body, card: ModelCard): Body {
  const { instructions, stream, store, tools, tool_choice, prompt_cache_key, include } = body;
  const reasoning = asFields(body.reasoning);
  const effort = fitEffort(reasoning.effort, card);
  const plainPart = (part: Body): Body =>
    part.type === "input_image" && !card.images ? { type: "input_text", text: IMAGE_LEFT_OUT } : part;
  const { input } = card.efforts.length > 0 ? body : dropResponsesReasoning(body, () => true);
  return {
    instructions,
    stream,
    store,
    tools,
    tool_choice,
    prompt_cache_key,
    input: changeEach(input, (item) => changeIn(changeIn(item, "content", plainPart), "output", plainPart)),
    max_output_tokens: capOutputTokens(body.max_output_tokens, card),
    ...(effort && { reasoning: { effort, summary: reasoning.summary }, include }),
  };
}
