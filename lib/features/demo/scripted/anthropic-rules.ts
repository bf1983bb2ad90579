// What Anthropic's API refuses, in its own words.
import { hash } from "node:crypto";
import { asFields } from "#core/fields.ts";
import { COMBINED_SCHEMAS, type Received } from "./types.ts";

type Fields = Record<string, unknown>;

const BINDING_BETA = "thinking-binding-controls-2026-08-01";

/** Returns the version in a Claude model's name, such as 4.5. Any other name is treated as having every feature. */
function versionOf(model: string): number | undefined {
  const [, major, minor = 0] = /claude-[a-z]+-(\d+)(?:[-.](\d)(?!\d))?/.exec(model) ?? [];
  return major ? Number(`${major}.${minor}`) : undefined;
}

const blocksOf = ({ content }: Fields): Fields[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content as Fields[]);

/** Returns the signature for a thinking block: a hash of the system prompt, the tools and the messages before it. */
export function signPrefix({ system, tools, messages }: Fields, before?: number): string {
  const turns = (messages as Fields[])
    .slice(0, before)
    .map((message) => [message.role, blocksOf(message).filter(({ type }) => type !== "thinking")]);
  const prefix = JSON.stringify([system, tools, turns], (key, value) => (key === "cache_control" ? undefined : value));
  return `scripted-${hash("sha1", prefix)}`;
}

/** From Claude 4.7 on, thinking blocks are empty unless the request asks for a summary. */
export function hidesThinking({ model, body }: Received): boolean {
  return (versionOf(model) ?? 0) >= 4.7 && asFields(body.thinking).display !== "summarized";
}

function checkFeatures({ model, body, headers }: Received): void {
  const version = versionOf(model);
  const isBefore = (first: number): boolean => version !== undefined && version < first;
  const betas = String(headers["anthropic-beta"]);
  const thinking = asFields(body.thinking);
  const { effort } = asFields(body.output_config);
  if (thinking.block_binding && (isBefore(4.7) || !betas.includes(BINDING_BETA)))
    throw new Error(`thinking.${thinking.type}.block_binding: Extra inputs are not permitted`);
  if (isBefore(4.6) && thinking.type === "adaptive")
    throw new Error("adaptive thinking is not supported on this model");
  if (version && version >= 5.5 && !model.includes("haiku") && thinking.type && thinking.type !== "adaptive")
    throw new Error(`"thinking.type.${thinking.type}" is not supported for this model`);
  if (Number(thinking.budget_tokens) >= Number(body.max_tokens))
    throw new Error("`max_tokens` must be greater than `thinking.budget_tokens`");
  if (isBefore(4.7) && effort === "xhigh") throw new Error("This model does not support effort level 'xhigh'");
  if (isBefore(4.8) && betas.includes("inline-tools"))
    throw new Error("Unexpected value(s) `inline-tools-2026-09-15` for the `anthropic-beta` header");
  if (isBefore(4.8) && (body.messages as Fields[]).some(({ role }) => role === "system"))
    throw new Error("role 'system' is not supported on this model");
}

function checkBlocks({ model, body }: Received): void {
  const { prefix_mismatch_behavior: onMismatch } = asFields(asFields(body.thinking).block_binding);
  const isBound = (versionOf(model) ?? Number.POSITIVE_INFINITY) >= 5.1 && onMismatch !== "drop_block";
  const ids = new Set<unknown>();
  for (const [index, message] of (body.messages as Fields[]).entries()) {
    if (blocksOf(message).length === 0 && message.role !== "system")
      throw new Error(`messages.${index}: all messages must have non-empty content`);
    for (const [place, { type, text, id, signature }] of blocksOf(message).entries()) {
      const at = `messages.${index}.content.${place}`;
      if (type === "text" && text === "") throw new Error("messages: text content blocks must be non-empty");
      if (type === "tool_use") {
        if (!/^[\w-]+$/.test(String(id ?? "")))
          throw new Error(`${at}.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'`);
        if (ids.has(id)) throw new Error(`${at}: \`tool_use\` ids must be unique`);
        ids.add(id);
      }
      if (type !== "thinking") continue;
      const invalid = `${at}: Invalid \`signature\` in \`thinking\` block`;
      if (!String(signature).startsWith("scripted-")) throw new Error(invalid);
      if (isBound && signature !== signPrefix(body, index))
        throw new Error(
          `${invalid}. The block is bound to a different conversation. Remove the block, or set \`thinking.block_binding.prefix_mismatch_behavior\` to "drop_block".`,
        );
    }
  }
}

export function checkAnthropicRequest(request: Received): void {
  const { max_tokens: limit, tools = [] } = request.body;
  if (typeof limit !== "number") throw new Error("max_tokens: field required");
  for (const [index, tool] of (tools as Fields[]).entries()) {
    if (COMBINED_SCHEMAS.some((keyword) => keyword in asFields(tool.input_schema)))
      throw new Error(
        `tools.${index}.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level`,
      );
  }
  checkFeatures(request);
  checkBlocks(request);
}
