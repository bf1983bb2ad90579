import type { ApiFormatName } from "#platform/config/blocks/providers.ts";
import { anthropicMessages } from "./anthropic.ts";
import type { ApiFormatAdapter } from "./api-format.ts";
import { google } from "./google.ts";
import { openaiChat, openaiResponses } from "./openai.ts";

export const API_FORMAT_ADAPTERS: Record<ApiFormatName, ApiFormatAdapter> = {
  "anthropic-messages": anthropicMessages,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  google,
};
