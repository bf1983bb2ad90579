// Fits a request in Anthropic's API format to the model that gets it.
import { asFields } from "#core/fields.ts";
import type { ModelCard } from "../model.ts";
import { type Body, capOutputTokens, fitEffort } from "./api-format.ts";
import { changeEach, changeIn, IMAGE_LEFT_OUT, itemsOf, validCallIds, withField } from "./history.ts";

export const BINDING_BETA = "thinking-binding-controls-2026-08-01";
export const ANTHROPIC_CALL_ID = /^[\w-]{1,64}$/;

/** Whether a model ties each thinking block to everything before it, as Claude does from 5.1 on, under any name. */
export function bindsThinking({ name, compat }: ModelCard): boolean {
  const [, major, minor = 0] = /claude-[a-z]+-(\d\d?)(?!\d)(?:[-.](\d)(?!\d))?/.exec(name) ?? [];
  return Number(`${major}.${minor}`) >= 5.1 || compat.supportsMidConvoEffort === true;
}

/** Returns the betas that a fallback is sent. Bedrock and Vertex refuse any that they do not know. */
export function betasForFallback(betas: readonly string[]): string[] {
  return betas.filter((beta) => /^(interleaved-thinking|fine-grained-tool-streaming)-/.test(beta));
}

export function fitHistory({ messages }: Body): Body {
  const ids = validCallIds(ANTHROPIC_CALL_ID);
  function fitBlock(block: Body): Body {
    if (block.type === "tool_use") return withField(block, "id", ids.ofCall(block.id));
    return block.type === "tool_result" ? withField(block, "tool_use_id", ids.ofResult(block.tool_use_id)) : block;
  }
  return { messages: changeEach(messages, (message) => changeIn(message, "content", fitBlock)) };
}

/** Changes each block of each message, and removes the messages that this leaves empty. */
function changeBlocks(messages: unknown, change: (block: Body) => Body | undefined): unknown {
  return changeEach(messages, (message) => {
    const changed = changeIn(message, "content", change);
    return Array.isArray(changed.content) && changed.content.length === 0 ? undefined : changed;
  });
}

export function dropReasoning({ messages }: Body, isRefused: (signature: unknown) => boolean): Body {
  const isDropped = ({ type, signature, data }: Body): boolean =>
    (type === "thinking" || type === "redacted_thinking") && isRefused(signature ?? data);
  return { messages: changeBlocks(messages, (block) => (isDropped(block) ? undefined : block)) };
}

/** Returns the tools as they stand after the changes that the history makes, without the fields of newer models. */
function currentTools({ tools, messages }: Body): Body[] | undefined {
  const byName = new Map(itemsOf(tools).map((tool) => [tool.name, tool]));
  for (const { type, tool } of itemsOf(messages).flatMap(({ content }) => itemsOf(content))) {
    const definition = asFields(asFields(tool).definition);
    if (type === "tool_addition") byName.set(definition.name, definition);
    if (type === "tool_removal") byName.delete(asFields(tool).name);
  }
  const offered = [...byName.values()].filter((tool) => !tool.defer_loading);
  return offered.length > 0
    ? offered.map(({ name, description, input_schema, cache_control }) => ({
        name,
        description,
        input_schema,
        cache_control,
      }))
    : undefined;
}

/** Returns the messages with system messages as the user's, since only some models take them within a conversation. */
function plainMessages({ messages }: Body, card: ModelCard): unknown {
  function plainBlock(block: Body): Body | undefined {
    if (block.type === "tool_addition" || block.type === "tool_removal") return undefined;
    if (block.type === "image" && !card.images) return { type: "text", text: IMAGE_LEFT_OUT };
    return block.type === "tool_result" ? changeIn(block, "content", plainBlock) : block;
  }
  const plain = itemsOf(messages).map(({ role, content }) => ({ role: role === "system" ? "user" : role, content }));
  return changeBlocks(plain, plainBlock);
}

function thinkingFor(body: Body, card: ModelCard, limit: number): Body {
  const { type, budget_tokens: budget } = asFields(body.thinking);
  if (card.efforts.length === 0 || (type !== "adaptive" && type !== "enabled")) return {};
  if (card.compat.forceAdaptiveThinking) {
    const effort = fitEffort(asFields(body.output_config).effort, card);
    return { thinking: { type: "adaptive", display: "summarized" }, output_config: effort && { effort } };
  }
  return type === "enabled" && Number(budget) < limit ? { thinking: { type, budget_tokens: budget } } : {};
}

export function adaptToFallback(body: Body, card: ModelCard): Body {
  const { system, stream, tool_choice, stop_sequences } = body;
  const limit = capOutputTokens(body.max_tokens, card) ?? card.maxOutput;
  return {
    system,
    stream,
    tool_choice,
    stop_sequences,
    max_tokens: limit,
    tools: currentTools(body),
    messages: plainMessages(body, card),
    ...thinkingFor(body, card, limit),
  };
}
