import type { WireName } from "#platform/config/blocks/providers.ts";
import { anthropicMessages } from "./anthropic.ts";
import { google } from "./google.ts";
import { openaiChat, openaiResponses } from "./openai.ts";
import type { Wire } from "./wire.ts";

export const WIRE: Record<WireName, Wire> = {
  "anthropic-messages": anthropicMessages,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  google,
};
