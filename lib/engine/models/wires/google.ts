import { capped, splitInput, type Wire } from "./wire.ts";

interface Counts {
  promptTokenCount?: number;
  cachedContentTokenCount?: number;
  candidatesTokenCount?: number;
  thoughtsTokenCount?: number;
}

export const google: Wire = {
  path: /^(\/v1(beta)?)?\/models\/.+:(streamG|g)enerateContent$/,
  // The model is in the address, so that is where it is pinned.
  url: (baseUrl, model, asked) =>
    `${baseUrl}/models/${encodeURIComponent(model)}:${asked.endsWith(":streamGenerateContent") ? "streamGenerateContent?alt=sse" : "generateContent"}`,
  keyHeader: "x-goog-api-key",
  passes: [],
  pin: () => ({ model: undefined }),
  fit(body, card) {
    const { maxOutputTokens, thinkingConfig, ...rest } = Object(body.generationConfig);
    return {
      generationConfig: {
        ...rest,
        maxOutputTokens: capped(maxOutputTokens, card),
        ...(card.efforts.length > 0 && { thinkingConfig }),
      },
    };
  },
  toolsOff: { toolConfig: { functionCallingConfig: { mode: "NONE" } } },
  usageIn({ usageMetadata: counts }: { usageMetadata?: Counts }) {
    if (!counts) return {};
    const output = (counts.candidatesTokenCount ?? 0) + (counts.thoughtsTokenCount ?? 0);
    return { ...splitInput(counts.promptTokenCount, counts.cachedContentTokenCount), output };
  },
  lastEvent: /"(finishReason|blockReason)":/,
  waitIn(error) {
    // It names a delay even for a quota that is spent for the day, or that the plan lacks.
    const delay = !/PerDay|limit: 0\b/.test(error) && /"retryDelay":\s*"(\d+(?:\.\d+)?)s"/.exec(error);
    return delay ? Number(delay[1]) : undefined;
  },
  error: (message, code) => ({ error: { code, message } }),
};
