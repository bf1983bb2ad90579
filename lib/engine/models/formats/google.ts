import { asFields } from "#core/fields.ts";
import type { ModelCard } from "../model.ts";
import { type ApiFormatAdapter, type Body, capOutputTokens, fitEffort, splitInput } from "./api-format.ts";
import { changeEach, changeIn, IMAGE_LEFT_OUT, itemsOf, withField } from "./history.ts";
import { repairGoogleCalls } from "./stream-calls.ts";

interface Counts {
  promptTokenCount?: number;
  cachedContentTokenCount?: number;
  candidatesTokenCount?: number;
  thoughtsTokenCount?: number;
}

/** Google's documented signature for a call that another model made. */
const UNSIGNED = "skip_thought_signature_validator";

/** Newer models take a level and older ones a budget. A fallback that takes the other kind keeps its own default. */
function thinkingFor(given: unknown, card: ModelCard): Body | undefined {
  if (!given || card.efforts.length === 0) return undefined;
  const { includeThoughts, thinkingLevel, thinkingBudget } = asFields(given);
  return card.compat.thinkingConfig === "level"
    ? { includeThoughts, thinkingLevel: fitEffort(thinkingLevel, card) }
    : { includeThoughts, thinkingBudget };
}

const withoutImage = (part: Body): Body => (part.inlineData ? { text: IMAGE_LEFT_OUT } : part);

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
      ...body,
      contents: card.images
        ? body.contents
        : changeEach(body.contents, (content) => changeIn(content, "parts", withoutImage)),
      generationConfig: {
        ...rest,
        maxOutputTokens: capOutputTokens(maxOutputTokens, card),
        thinkingConfig: thinkingFor(thinkingConfig, card),
      },
    };
  },
  dropReasoning: ({ contents }, isRefused) => ({
    contents: changeEach(contents, (content) => {
      // Of a step's calls, only the first must have a signature.
      const firstCall = itemsOf(content.parts).find((part) => part.functionCall);
      return changeIn(content, "parts", (part) =>
        (part === firstCall || part.thoughtSignature) && isRefused(part.thoughtSignature)
          ? withField(part, "thoughtSignature", part === firstCall ? UNSIGNED : undefined)
          : part,
      );
    }),
  }),
  isPreamble: () => false,
  repairCalls: repairGoogleCalls,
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
