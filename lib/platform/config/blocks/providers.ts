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
  maxOutput: positiveInteger.optional().describe("The most tokens in one response"),
  reasoning: z.boolean().optional().describe("Whether it takes an effort"),
  images: z.boolean().optional().describe("Whether it can see images"),
  price: z
    .strictObject({ input: dollars, output: dollars, cacheRead: dollars.optional(), cacheWrite: dollars.optional() })
    .optional()
    .describe(
      "Dollars per million tokens. Reasoning is priced as output, and cached input as input unless it has its own price",
    ),
});

const provider = z.strictObject({
  wire: z.enum(API_FORMATS).optional().describe("The API format"),
  baseUrl: z
    .url({ protocol: /^https?$/, error: "expected an address that starts with https:// or http://" })
    .optional()
    .describe("The address of its API. The key is sent there, also for a built-in provider"),
  apiKeyEnv: variableName
    .optional()
    .describe("The variable that holds the key. Leave it out for a server that needs none"),
  apiKeyFrom: z
    .literal("opencode")
    .optional()
    .describe(
      "Read the API key from the OpenCode of the server's user, in $XDG_DATA_HOME/opencode. A subscription sign-in is refused",
    ),
  auth: z
    .enum(CLOUDS)
    .optional()
    .describe("Sign in with this machine's identity in that cloud, such as an IAM role, in place of a key"),
  headers: z.record(headerName, headerValue).optional().describe(
    // biome-ignore lint/suspicious/noTemplateCurlyInString: This shows the syntax.
    "Sent with every call. ${NAME} and ${NAME:-default} take a variable, whose value is masked as a secret. A header replaces Switchboard's own of the same name, except that anthropic-beta adds to it",
  ),
  models: z
    .record(z.string(), model)
    .optional()
    .describe(
      "Models by name. One that the catalog lacks has a window of 128,000 tokens, no reasoning and an unknown price until it is described here",
    ),
});

const providerWithOneCredential = provider.refine(
  ({ auth, apiKeyEnv, apiKeyFrom }) => !(auth && (apiKeyEnv || apiKeyFrom)),
  {
    path: ["auth"],
    error: "a provider takes either auth or a key, not both",
  },
);

export const providersBlock = z
  .record(name, providerWithOneCredential)
  .default({})
  .describe("Providers of your own, and changes to the built-in ones");
export type ProviderConfig = z.output<typeof provider>;
