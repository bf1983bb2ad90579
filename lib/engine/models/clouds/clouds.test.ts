// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Headers name their variables in this form.
import { once } from "node:events";
import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { toFrames } from "#e2e/support/clouds.ts";
import { parseConfig } from "#platform/config/load.ts";
import { mask, registerSecretSource } from "#platform/record/mask.ts";
import { readCredentials } from "../keys.ts";
import { findModel } from "../providers.ts";
import { toServerSentEvents } from "./event-stream.ts";

const find = (id, variables = {}, providers = {}) => findModel({ providers, variables }, id);
const ARN = "arn:aws:bedrock:eu-west-3:123456789012";
const RUNTIME = "https://bedrock-runtime.us-east-1.amazonaws.com";
const MANTLE = "https://bedrock-mantle.us-east-1.api.aws";

test.each([
  ["openai.gpt-5.5", "openai-responses", `${MANTLE}/openai/v1`],
  ["openai.gpt-oss-120b", "openai-chat", `${MANTLE}/v1`],
  ["us.openai.gpt-6.2-sol", "openai-responses", `${RUNTIME}/openai/v1`],
  ["us-gov.openai.gpt-oss-120b-1:0", "openai-chat", `${RUNTIME}/openai/v1`],
  ["qwen.qwen3-coder-next", "openai-chat", `${MANTLE}/v1`],
  ["zai.glm-4.7", "openai-chat", `${MANTLE}/v1`],
  [
    `${ARN}:application-inference-profile/a1b2`,
    "anthropic-messages",
    "https://bedrock-runtime.eu-west-3.amazonaws.com/anthropic",
  ],
])("Bedrock serves %s on %s at %s", (name, wire, baseUrl) => {
  expect(find(`amazon-bedrock/${name}`)).toMatchObject({ baseUrl, card: { wire } });
});

test("the ARN of a cross-region profile is the same model as its id", () => {
  const { price, card } = find("amazon-bedrock/eu.anthropic.claude-opus-5-5");
  expect(find(`amazon-bedrock/${ARN}:inference-profile/eu.anthropic.claude-opus-5-5`)).toMatchObject({
    price,
    card: { efforts: card.efforts, compat: { forceAdaptiveThinking: true } },
  });
});

test.each([
  ["eu", "aiplatform.eu.rep.googleapis.com"],
  ["us-east5", "us-east5-aiplatform.googleapis.com"],
])("Vertex's location %s is on %s", (location, host) => {
  const { baseUrl } = find("google-vertex/claude-opus-5-5", {
    GOOGLE_CLOUD_PROJECT: "p",
    GOOGLE_CLOUD_LOCATION: location,
  });
  expect(baseUrl).toBe(`https://${host}/v1/projects/p/locations/${location}`);
});

test.each(["", "/", "/openai/v1/", "/openai/deployments/d/chat/completions?api-version=2024-10-21"])(
  "Azure's endpoint may end in %j",
  (end) => {
    const { baseUrl } = find("azure/d", { AZURE_OPENAI_ENDPOINT: `https://acme.openai.azure.com${end}` });
    expect(baseUrl).toBe("https://acme.openai.azure.com/openai/v1");
  },
);

test("a cloud with no address or no key says what to set", () => {
  expect(() => find("azure/d")).toThrow("Set AZURE_OPENAI_ENDPOINT");
  expect(() => find("google-vertex/gemini-4-argon")).toThrow("Set GOOGLE_CLOUD_PROJECT");
  expect(() => readCredentials({ variables: {} }, find("amazon-bedrock/m"))).toThrow("`auth: aws`");
});

test("a provider of one's own may be named azure", () => {
  const own = { wire: "openai-chat", baseUrl: "https://gateway.example/v1" };
  expect(find("azure/m", {}, { azure: own })).toMatchObject({ keyVariable: undefined, keyIn: undefined });
});

const behind = (wire, name, more) =>
  find(`own/${name}`, {}, { own: { wire, baseUrl: "https://gateway.example", apiKeyEnv: "KEY", ...more } });

test.each([
  "claude-opus-4-8",
  "anthropic/claude-opus-4.8",
  "bedrock/us.anthropic.claude-opus-4-8-v1:0",
  "claude-opus-4-8@20260101",
  "Claude-Opus-4-8",
])("%s is recognised behind a gateway", (name) => {
  const { price, card } = find("anthropic/claude-opus-4-8");
  expect(behind("anthropic-messages", name)).toMatchObject({
    price,
    card: { name, context: card.context, efforts: card.efforts, compat: { forceAdaptiveThinking: true } },
  });
});

test("a recognised model gets no effort on another API format, and no price on a server with no key", () => {
  expect(behind("openai-chat", "claude-opus-5-5").card).toMatchObject({
    efforts: [],
    compat: { maxTokensField: "max_tokens" },
  });
  expect(behind("openai-chat", "gpt-4o", { apiKeyEnv: undefined }).price).toBeUndefined();
});

test("like gives defaults that the other fields override, and a typo in it is named", () => {
  const like = (like) => behind("anthropic-messages", "m", { models: { m: { like, context: 200_000 } } });
  expect(like("anthropic/claude-opus-5-5").card).toMatchObject({
    context: 200_000,
    compat: { forceAdaptiveThinking: true },
  });
  expect(() => like("anthropic/claude-opsu-5-5")).toThrow("did you mean claude-opus-5-5?");
});

test.each([
  ["headers: { x-key: $KEY }", "write a variable as ${NAME}"],
  ['headers: { x-key: "a\\nb" }', "one line of ASCII"],
  ["headers: { Host: a }", "cannot be set"],
  ["auth: aws, apiKeyEnv: KEY", "either auth or a key"],
])("%s is refused", (fields, words) => {
  expect(() => parseConfig(`providers: { anthropic: { ${fields} } }`, "config.yaml")).toThrow(words);
});

test("a credential that is written into a header is masked, and an ordinary value is not", () => {
  const headers = { "x-gateway-auth": "Bearer gw-4471-secret", "x-team": "platform-team" };
  registerSecretSource({ config: { current: { variables: {}, providers: { own: { headers } } } } });
  expect(mask("gw-4471-secret platform-team")).toBe("[secret] platform-team");
});

test.each(["Bearer ${UNSET:-gw-4471-secret}", "Token gw-4471-secret"])("the credential in %s is masked", (value) => {
  const providers = { own: { headers: { authorization: value } } };
  registerSecretSource({ config: { current: { variables: {}, providers } } });
  expect(mask("gw-4471-secret")).toBe("[secret]");
});

test("InvokeModel's frames become events however they are split, and its exceptions become errors", async () => {
  const frames = toFrames('data: {"type":"ping"}\n\ndata: {"error":{"message":"Slow down."}}\n\n');
  const events = await text(toServerSentEvents(Readable.from([...frames].map((byte) => Buffer.of(byte)))));
  expect(events).toMatch(/^event: ping\ndata: \{"type":"ping"\}\n\nevent: error\ndata: .*rate_limit_error.*Slow down/);
});

test("a hang-up ends a silent InvokeModel stream", async () => {
  const source = new PassThrough();
  toServerSentEvents(source).destroy();
  await once(source, "close");
  expect(source.destroyed).toBe(true);
});
