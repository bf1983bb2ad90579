import { z } from "zod";
import { expandVariables } from "../variables.ts";
import { modelId, name, positiveInteger, variableName } from "./fields.ts";

export const API_FORMATS = ["anthropic-messages", "openai-chat", "openai-responses", "google"] as const;
export type ApiFormatName = (typeof API_FORMATS)[number];

export const CLOUDS = ["aws", "google", "azure"] as const;
export type Cloud = (typeof CLOUDS)[number];

const headerName = z
  .string()
  .regex(/^[\w-]{1,100}$/, "use letters, digits, - and _ in a header's name")
  .refine(
    (header) => !/^(host|connection|upgrade|expect|keep-alive|transfer-encoding|content-(length|type))$/i.test(header),
    "this header belongs to the connection, and cannot be set",
  );

const headerValue = z
  .union([z.string(), z.int(), z.boolean()], "expected text")
  .transform((value) => String(value).trim())
  .refine((value) => /^[ -~]+$/.test(value), "expected one line of ASCII text")
  .refine(
    (value) => !/\$\{|\$[A-Z_]{2}|\{env:/.test(expandVariables(value, () => "")),
    // biome-ignore lint/suspicious/noTemplateCurlyInString: This shows the syntax.
    "write a variable as ${NAME}",
  );

const dollars = z.number().nonnegative();

const model = z.strictObject({
  like: modelId
    .optional()
    .describe(
      "The catalog model that this one is, such as anthropic/claude-opus-5-5. It gives the other fields' defaults",
    ),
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
  auth: z
    .enum(CLOUDS)
    .optional()
    .describe("Sign in with this machine's identity in that cloud, such as an IAM role, in place of a key"),
  headers: z
    .record(headerName, headerValue)
    .optional()
    // biome-ignore lint/suspicious/noTemplateCurlyInString: This shows the syntax.
    .describe("Sent with every call. ${NAME} is replaced by that variable, whose value is masked as a secret"),
  models: z.record(z.string(), model).optional(),
});

const providerWithOneCredential = provider.refine(
  ({ auth, apiKeyEnv, apiKeyFrom }) => !(auth && (apiKeyEnv || apiKeyFrom)),
  {
    path: ["auth"],
    error: "a provider takes either auth or a key, not both",
  },
);

export const providersBlock = z.record(name, providerWithOneCredential).default({});
export type ProviderConfig = z.output<typeof provider>;
