import type { Cloud, ProviderConfig } from "./blocks/providers.ts";
import { azureEndpoint, bedrockEndpoint, type Endpoint, type FindEndpoint, vertexEndpoint } from "./cloud-endpoints.ts";

export interface ProviderDefaults {
  apiKeyEnv: string;
  defaultModel: string;
  /** The provider's name in the catalog, if it differs from its prefix. */
  catalog?: string;
  /** Which headers carry the key, if not the usual one for the API format. */
  keyIn?: "bearer" | "api-key" | "everywhere";
  /** The cloud whose identities it takes in place of a key. */
  cloud?: Cloud;
  /** The variable without which it has no address. */
  addressEnv?: string;
  /** The header for a conversation id, which the provider uses to route calls to where their prompt is cached. */
  sessionHeader?: string;
  /** Overrides the catalog's endpoint when it has another address, or an API format that the proxy does not support. */
  endpoint?: FindEndpoint;
  /** How the provider departs from its API format, beyond what the catalog says. */
  compat?: Record<string, unknown>;
}

/** OpenCode's API refuses a call that has no conversation id. */
const OPENCODE: ProviderDefaults = {
  apiKeyEnv: "OPENCODE_API_KEY",
  defaultModel: "kimi-k3.1-pro",
  keyIn: "everywhere",
  sessionHeader: "x-opencode-session",
};

const chatAt = (baseUrl: string) => (): Endpoint => ({ wire: "openai-chat", baseUrl });

/** When no model is configured, the first of these providers that has a key supplies the default model. */
export const PROVIDER_DEFAULTS: ReadonlyMap<string, ProviderDefaults> = new Map(
  Object.entries<ProviderDefaults>({
    anthropic: { apiKeyEnv: "ANTHROPIC_API_KEY", defaultModel: "claude-opus-5-5" },
    openai: { apiKeyEnv: "OPENAI_API_KEY", defaultModel: "gpt-6.2-sol", compat: { supportsDeveloperRole: true } },
    google: { apiKeyEnv: "GOOGLE_GENERATIVE_AI_API_KEY", defaultModel: "gemini-4-argon" },
    openrouter: {
      apiKeyEnv: "OPENROUTER_API_KEY",
      defaultModel: "moonshotai/kimi-k2.7-code",
      keyIn: "bearer",
      sessionHeader: "x-session-id",
    },
    vercel: {
      apiKeyEnv: "AI_GATEWAY_API_KEY",
      defaultModel: "zai/glm-5.3",
      catalog: "vercel-ai-gateway",
      keyIn: "bearer",
    },
    xai: { apiKeyEnv: "XAI_API_KEY", defaultModel: "grok-4.7" },
    groq: { apiKeyEnv: "GROQ_API_KEY", defaultModel: "openai/gpt-oss-120b" },
    mistral: {
      apiKeyEnv: "MISTRAL_API_KEY",
      defaultModel: "mistral-medium-latest",
      endpoint: chatAt("https://api.mistral.ai/v1"),
      // Given an effort, Mistral streams thinking in a custom shape that the harnesses cannot read in this API format.
      compat: { maxTokensField: "max_tokens", supportsReasoningEffort: false, supportsUsageInStreaming: false },
    },
    deepseek: { apiKeyEnv: "DEEPSEEK_API_KEY", defaultModel: "deepseek-v4-pro" },
    cerebras: { apiKeyEnv: "CEREBRAS_API_KEY", defaultModel: "gpt-oss-120b" },
    togetherai: {
      apiKeyEnv: "TOGETHER_API_KEY",
      defaultModel: "moonshotai/Kimi-K3",
      catalog: "together",
      endpoint: chatAt("https://api.together.xyz/v1"),
    },
    "fireworks-ai": {
      apiKeyEnv: "FIREWORKS_API_KEY",
      defaultModel: "accounts/fireworks/models/kimi-k3",
      catalog: "fireworks",
      sessionHeader: "x-session-affinity",
      keyIn: "bearer",
    },
    moonshotai: { apiKeyEnv: "MOONSHOT_API_KEY", defaultModel: "kimi-k2.7-code" },
    zai: { apiKeyEnv: "ZHIPU_API_KEY", defaultModel: "glm-5.3", endpoint: chatAt("https://api.z.ai/api/paas/v4") },
    opencode: OPENCODE,
    "opencode-go": OPENCODE,
    "amazon-bedrock": {
      apiKeyEnv: "AWS_BEARER_TOKEN_BEDROCK",
      defaultModel: "us.anthropic.claude-opus-5-5",
      keyIn: "bearer",
      cloud: "aws",
      endpoint: bedrockEndpoint,
    },
    "google-vertex": {
      apiKeyEnv: "GOOGLE_CLOUD_API_KEY",
      defaultModel: "gemini-4-argon",
      cloud: "google",
      addressEnv: "GOOGLE_CLOUD_PROJECT",
      endpoint: vertexEndpoint,
    },
    azure: {
      apiKeyEnv: "AZURE_OPENAI_API_KEY",
      defaultModel: "gpt-6.2-sol",
      keyIn: "api-key",
      cloud: "azure",
      addressEnv: "AZURE_OPENAI_ENDPOINT",
      endpoint: azureEndpoint,
    },
  }),
);

/**
 * Returns a built-in provider's defaults. Where those have no address of their own, an entry with both `wire` and
 * `baseUrl` is the user's own provider that happens to have the same name.
 */
export function builtinProvider(name: string, { wire, baseUrl }: ProviderConfig = {}): ProviderDefaults | undefined {
  const builtin = PROVIDER_DEFAULTS.get(name);
  return builtin?.addressEnv && wire && baseUrl ? undefined : builtin;
}
