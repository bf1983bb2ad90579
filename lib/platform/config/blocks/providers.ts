import { z } from "zod";
import { name, positiveInteger, variableName } from "./fields.ts";

export const API_FORMATS = ["anthropic-messages", "openai-chat", "openai-responses", "google"] as const;
export type ApiFormatName = (typeof API_FORMATS)[number];

const dollars = z.number().nonnegative();

const model = z.strictObject({
  context: positiveInteger.optional().describe("The context window, in tokens"),
  maxOutput: positiveInteger.optional(),
  reasoning: z.boolean().optional(),
  images: z.boolean().optional(),
  price: z
    .strictObject({ input: dollars, output: dollars, cacheRead: dollars.optional(), cacheWrite: dollars.optional() })
    .optional()
    .describe("Dollars per million tokens"),
});

const provider = z.strictObject({
  wire: z.enum(API_FORMATS).optional(),
  baseUrl: z
    .url({ protocol: /^https?$/, error: "expected an address that starts with https:// or http://" })
    .optional(),
  apiKeyEnv: variableName.optional().describe("Leave out for a server that needs no key"),
  apiKeyFrom: z
    .literal("opencode")
    .optional()
    .describe("Use the key that this machine's own OpenCode holds for the provider"),
  models: z.record(z.string(), model).optional(),
});

export const providersBlock = z.record(name, provider).default({});
export type ProviderConfig = z.output<typeof provider>;
