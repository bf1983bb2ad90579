import { asFields } from "#core/fields.ts";
import { type ApiFormatAdapter, capOutputTokens, splitInput } from "./api-format.ts";

interface Counts {
  promptTokenCount?: number;
  cachedContentTokenCount?: number;
  candidatesTokenCount?: number;
  thoughtsTokenCount?: number;
}

export const google: ApiFormatAdapter = {
  path: /^(\/v1(beta)?)?\/models\/.+:(streamG|g)enerateContent$/,
  // The model's name is part of the URL, so it is pinned there.
  url: (baseUrl, model, requestPath) =>
    `${baseUrl}/models/${encodeURIComponent(model)}:${requestPath.endsWith(":streamGenerateContent") ? "streamGenerateContent?alt=sse" : "generateContent"}`,
  keyHeader: "x-goog-api-key",
  forwardedHeaders: [],
  pinModel: () => ({ model: undefined }),
  adaptToFallback(body, card) {
    const { maxOutputTokens, thinkingConfig, ...rest } = asFields(body.generationConfig);
    return {
      generationConfig: {
        ...rest,
        maxOutputTokens: capOutputTokens(maxOutputTokens, card),
        ...(card.efforts.length > 0 && { thinkingConfig }),
      },
    };
  },
  toolsOff: { toolConfig: { functionCallingConfig: { mode: "NONE" } } },
  parseUsage({ usageMetadata: counts }: { usageMetadata?: Counts }) {
    if (!counts) return {};
    const output = (counts.candidatesTokenCount ?? 0) + (counts.thoughtsTokenCount ?? 0);
    return { ...splitInput(counts.promptTokenCount, counts.cachedContentTokenCount), output };
  },
  lastEvent: /"(finishReason|blockReason)":/,
  parseRetryDelay(error) {
    // Google gives a delay even when the daily quota is spent or the plan has no quota, where waiting does not help.
    const delay = !/PerDay|limit: 0\b/.test(error) && /"retryDelay":\s*"(\d+(?:\.\d+)?)s"/.exec(error);
    return delay ? Number(delay[1]) : undefined;
  },
  error: (message, code) => ({ error: { code, message } }),
};
