import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { PROVIDER_DEFAULTS } from "#platform/config/builtin-providers.ts";
import { API_FORMAT_ADAPTERS } from "./formats/api-formats.ts";
import { readCredentials } from "./keys.ts";
import { calculateCost, nearestEffort } from "./model.ts";
import { defaultModelId, findModel } from "./providers.ts";

const configWith = (variables, providers = {}) => ({ providers, variables });

const CLOUD_VARIABLES = {
  AWS_REGION: "eu-west-1",
  GOOGLE_CLOUD_PROJECT: "acme",
  AZURE_OPENAI_ENDPOINT: "https://acme.openai.azure.com/",
};

const HOSTS = {
  anthropic: "api.anthropic.com",
  openai: "api.openai.com",
  google: "generativelanguage.googleapis.com",
  openrouter: "openrouter.ai",
  vercel: "ai-gateway.vercel.sh",
  xai: "api.x.ai",
  groq: "api.groq.com",
  mistral: "api.mistral.ai",
  deepseek: "api.deepseek.com",
  cerebras: "api.cerebras.ai",
  togetherai: "api.together.xyz",
  "fireworks-ai": "api.fireworks.ai",
  moonshotai: "api.moonshot.ai",
  zai: "api.z.ai",
  opencode: "opencode.ai",
  "opencode-go": "opencode.ai",
  "amazon-bedrock": "bedrock-runtime.eu-west-1.amazonaws.com",
  "google-vertex": "aiplatform.googleapis.com",
  azure: "acme.openai.azure.com",
};

test.each([...PROVIDER_DEFAULTS])(
  "%s has a default model with a price, on its own host",
  (prefix, { defaultModel }) => {
    const model = findModel(configWith(CLOUD_VARIABLES), `${prefix}/${defaultModel}`);
    expect(new URL(model.baseUrl).host).toBe(HOSTS[prefix]);
    expect(model.price).toBeDefined();
  },
);

test("the first provider with a key gives the default model", () => {
  expect(defaultModelId(configWith({ GROQ_API_KEY: "k", OPENAI_API_KEY: "k" }))).toMatch(/^openai\//);
  expect(defaultModelId(configWith({ ANTHROPIC_API_KEY: "" }))).toBeUndefined();
});

test("a model that the catalog lacks runs on its provider's usual API format, with an unknown price", () => {
  expect(findModel(configWith({}), "anthropic/claude-next")).toMatchObject({
    price: undefined,
    card: { wire: "anthropic-messages", efforts: [] },
  });
});

test("a local server needs no key", () => {
  const config = configWith({}, { local: { wire: "openai-chat", baseUrl: "http://127.0.0.1:8080/v1/" } });
  expect(readCredentials(config, findModel(config, "local/m")).key).toBeUndefined();
});

test.each([undefined, "sk-a b", "sk-a\r", "sk-\u200b"])(
  "the key %j is refused with an error that names its variable",
  (key) => {
    expect(() => readCredentials(configWith({ K: key }), { keyVariable: "K" })).toThrow(
      /^K (is not set|holds whitespace)/,
    );
  },
);

test("effort goes to the nearest level, and is left out with no reasoning", () => {
  expect(nearestEffort({ efforts: ["high", "max"] }, "low")).toBe("high");
  expect(nearestEffort({ efforts: ["high", "max"] }, "xhigh")).toBe("high");
  expect(nearestEffort({ efforts: [] }, "high")).toBeUndefined();
});

test("a long call is priced at its tier's rates, cached input counted", () => {
  const rates = (input) => ({ input, output: 0, cacheRead: 0, cacheWrite: 0 });
  const price = { ...rates(1), tiers: [{ ...rates(2), inputTokensAbove: 1e6 }] };
  expect(calculateCost({ price }, rates(1e6))).toBe(1);
  expect(calculateCost({ price }, { ...rates(1e6), cacheRead: 1 })).toBe(2);
});

test.each([
  [
    "openai-chat",
    { usage: { prompt_tokens: 30, completion_tokens: 5, total_tokens: 42, prompt_cache_hit_tokens: 20 } },
  ],
  [
    "openai-chat",
    {
      usage: {
        prompt_tokens: 30,
        completion_tokens: 12,
        cached_tokens: 20,
        completion_tokens_details: { reasoning_tokens: 7 },
      },
    },
  ],
  ["openai-chat", { choices: [{ usage: { prompt_tokens: 30, completion_tokens: 12, cached_tokens: 20 } }] }],
  [
    "google",
    {
      usageMetadata: {
        promptTokenCount: 30,
        cachedContentTokenCount: 20,
        candidatesTokenCount: 5,
        thoughtsTokenCount: 7,
      },
    },
  ],
])("reasoning and cached tokens count once on %s: %j", (wire, event) => {
  expect(API_FORMAT_ADAPTERS[wire].parseUsage(event)).toEqual({ input: 10, cacheRead: 20, cacheWrite: 0, output: 12 });
});

test("a key is read from OpenCode 2's database, or else from OpenCode 1's file", () => {
  const data = scratchFolder();
  const auth = { groq: { type: "api", key: "from-file" }, anthropic: { type: "oauth", access: "a" } };
  writeFiles(data, { "opencode/auth.json": JSON.stringify(auth) });
  const keyFor = (opencodeProvider) => readCredentials(configWith({ XDG_DATA_HOME: data }), { opencodeProvider }).key;
  expect(keyFor("groq")).toBe("from-file");
  expect(() => keyFor("anthropic")).toThrow("a subscription sign-in, not an API key");
  expect(() => keyFor("xai")).toThrow("opencode auth login");

  new DatabaseSync(join(data, "opencode/opencode.db")).exec(`
    CREATE TABLE credential (integration_id text, value text, active integer, time_updated integer);
    INSERT INTO credential VALUES ('groq', '{"type":"key","key":"active"}', 1, 1), ('groq', '{"type":"key","key":"spare"}', 0, 2)`);
  expect(keyFor("groq")).toBe("active");
});
