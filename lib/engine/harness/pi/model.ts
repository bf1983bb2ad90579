import type { Api, Model } from "@earendil-works/pi-ai";
import { EFFORTS } from "#core/constants.ts";
import { PI_API } from "#engine/models/catalog.ts";
import type { ConversationSpec } from "../contract.ts";
import { PROVIDER } from "./protocol.ts";

export function modelOf({ model, bearer }: ConversationSpec, server: string): Model<Api> {
  return {
    id: model.name,
    name: model.name,
    provider: PROVIDER,
    api: PI_API[model.wire],
    baseUrl: `${server}/api/model`,
    headers: { authorization: `Bearer ${bearer}` },
    reasoning: model.efforts.length > 0,
    thinkingLevelMap: Object.fromEntries(
      EFFORTS.map((effort) => [effort, model.efforts.includes(effort) ? effort : null]),
    ),
    input: model.images ? ["text", "image"] : ["text"],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    contextWindow: model.context,
    maxTokens: model.maxOutput,
    compat: {
      ...model.compat,
      // A run never changes its effort or model, so the effort goes in the request's own field and there are no
      // fallbacks.
      supportsMidConvoEffort: false,
      allowedFallbackModels: [],
      // These would declare OpenAI's tools among the messages, where the proxy cannot turn them off for a write-up, and
      // where a fallback model may not read them.
      supportsAdditionalTools: false,
      supportsToolSearch: false,
    },
  };
}
